package directory

import (
	"fmt"
	"testing"

	"github.com/argseal/argseal/internal/user/person"
)

// sampleUser scatters its keys, as real ones are.
func sampleUser(i int) person.User {
	n := i * 7_368_787 % 8_000_000
	return person.User{ID: fmt.Sprintf("user-%07d", n), Name: "Sample User", Email: fmt.Sprintf("user%d@example.com", n), Phone: fmt.Sprintf("+1202%d", 2_000_000+n)}
}

func sampleUsers(count int) []person.User {
	users := make([]person.User, count)
	for i := range users {
		users[i] = sampleUser(i)
	}
	return users
}

func BenchmarkByHint(b *testing.B) {
	for _, count := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			f := newFixture(b, "")
			f.load(everything, sampleUsers(count)...)
			for kind, hintOf := range map[string]func(person.User) string{
				"id":    func(u person.User) string { return u.ID },
				"email": func(u person.User) string { return u.Email },
				"phone": func(u person.User) string { return u.Phone },
			} {
				b.Run(kind, func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						if _, err := f.ByHint(b.Context(), hintOf(sampleUser(i%count))); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		})
	}
}

// BenchmarkMembers reads a team of 20, and the first 100 of a group that everyone is in.
func BenchmarkMembers(b *testing.B) {
	for _, count := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			const teamSize, limit = 20, 100
			f, users, teams := newFixture(b, ""), sampleUsers(count), count/teamSize
			for i := range users {
				users[i].Groups = []string{"everyone", fmt.Sprint("team", i%teams)}
			}
			f.load(everything, users...)
			run := func(name string, want int, groupOf func(int) string) {
				b.Run(name, func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						if members, err := f.Members(b.Context(), groupOf(i), limit); err != nil || len(members) != want {
							b.Fatal(len(members), err)
						}
					}
				})
			}
			run("team", teamSize, func(i int) string { return fmt.Sprint("team", i%teams) })
			run("everyone", limit, func(int) string { return "everyone" })
		})
	}
}
