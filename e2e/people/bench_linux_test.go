package people_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/argseal/argseal/internal/testbed"
)

// scattered spreads users over the indexes, as real ids and addresses are.
func scattered(i int) int { return i * 7_368_787 % 8_000_000 }

func writeUsers(b *testing.B, path string, count int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "ID,Name,E-mail,Mobile phone")
	for i := range count {
		n := scattered(i)
		fmt.Fprintf(out, "c%07d,Sample User %[1]d,user%[1]d@example.com,(202) %d-%04d\n", n, 200+n/10_000, n%10_000)
	}
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkUsers imports users with the command, reports its time and memory,
// and then measures /bc-authorize for e-mail hints spread over all of them.
func BenchmarkUsers(b *testing.B) {
	for _, count := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			bed := testbed.Start(b, testbed.Options{})
			writeUsers(b, filepath.Join(bed.Dir, "users.csv"), count)
			command, started := bed.Command("users", "import", "users.csv", "--region", "US"), time.Now()
			if result := testbed.Exec(b, command); result.Exit != 0 {
				b.Fatal(result)
			}
			took, state := time.Since(started), command.ProcessState

			var next atomic.Int64
			b.Run("bc-authorize", func(b *testing.B) {
				b.SetParallelism(16)
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						i := int(next.Add(1))
						reply := bed.Agent.Form("/bc-authorize", testbed.Request(testbed.Params{
							"login_hint":            fmt.Sprintf("user%d@example.com", scattered(i%count)),
							"authorization_details": testbed.Details("refund", fmt.Sprintf(`{"amount":1,"currency":"USD","order":"%d"}`, i)),
						}))
						if reply.Status != 200 {
							b.Error(reply.Status, reply.Body)
						}
					}
				})
				b.ReportMetric(took.Seconds(), "import-s")
				b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "import-cpu-s")
				b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "import-MiB")
			})
		})
	}
}
