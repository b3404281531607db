package redistest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/argseal/argseal/internal/testbed/port"
)

// AddReplica starts a durable replica, and waits until it confirms writes.
func (s *Server) AddReplica() *Server {
	s.tb.Helper()
	before := strings.Count(s.Info(), "state=online")
	replica := Start(s.tb, "replicaof "+s.hostAndPort())
	s.AwaitReplicas(before + 1)
	return replica
}

// AwaitReplicas waits until n replicas confirm a write.
func (s *Server) AwaitReplicas(n int) {
	s.tb.Helper()
	ctx := context.Background()
	s.await("have its replicas", func() bool {
		pipe := s.Client.Pipeline()
		pipe.Publish(ctx, "redistest", "")
		wait := pipe.Do(ctx, "WAIT", n, 200)
		_, _ = pipe.Exec(ctx)
		confirmed, _ := wait.Int()
		return confirmed >= n
	})
}

// SentinelMaster is the name under which a [Watched] primary is known.
const SentinelMaster = "argseal"

// Watched is a primary and its replicas behind one Sentinel.
type Watched struct {
	Sentinel *Server
	Servers  []*Server
}

// StartWatched returns once the Sentinel could fail over to any of the replicas.
func StartWatched(tb testing.TB, replicas int) *Watched {
	tb.Helper()
	w := &Watched{Servers: []*Server{Start(tb)}}
	for range replicas {
		w.Servers = append(w.Servers, w.Servers[0].AddReplica())
	}
	w.Sentinel = start(tb, []string{
		fmt.Sprintf("sentinel monitor %s %s 1", SentinelMaster, w.Servers[0].hostAndPort()),
		"sentinel down-after-milliseconds " + SentinelMaster + " 2000",
		"sentinel failover-timeout " + SentinelMaster + " 5000",
	}, "--sentinel")
	sentinel := w.client()
	defer sentinel.Close()
	w.Sentinel.await("know its replicas", func() bool {
		known := sentinel.Replicas(context.Background(), SentinelMaster).Val()
		return len(known) == replicas && !slices.ContainsFunc(known, func(r map[string]string) bool { return r["master-link-status"] != "ok" })
	})
	return w
}

func (w *Watched) client() *redis.SentinelClient {
	return redis.NewSentinelClient(&redis.Options{Addr: w.Sentinel.Address, Protocol: 2, DisableIdentity: true})
}

// Primary returns the server that the Sentinel names now.
func (w *Watched) Primary() *Server {
	sentinel := w.client()
	defer sentinel.Close()
	address := strings.Join(sentinel.GetMasterAddrByName(context.Background(), SentinelMaster).Val(), ":")
	i := slices.IndexFunc(w.Servers, func(s *Server) bool { return s.Address == address })
	if i < 0 {
		w.Sentinel.tb.Fatalf("the Sentinel names %q as its primary", address)
	}
	return w.Servers[i]
}

// AwaitFailover waits until the Sentinel names another primary than old.
func (w *Watched) AwaitFailover(old *Server) {
	w.Sentinel.tb.Helper()
	w.Sentinel.await("fail over", func() bool { return w.Primary() != old })
}

// StartCluster returns the three primaries of a Cluster that is ready.
func StartCluster(tb testing.TB) []*Server {
	tb.Helper()
	const size, slots = 3, 16384
	var servers []*Server
	for i := range size {
		bus := port.Free(tb)
		s := Start(tb, "cluster-enabled yes", fmt.Sprint("cluster-port ", bus))
		s.Do(fmt.Sprint("CLUSTER ADDSLOTSRANGE ", i*slots/size, (i+1)*slots/size-1))
		s.Do(fmt.Sprint("CLUSTER SET-CONFIG-EPOCH ", i+1))
		for _, earlier := range servers {
			earlier.Do(fmt.Sprint("CLUSTER MEET ", s.hostAndPort(), " ", bus))
		}
		servers = append(servers, s)
	}
	for _, s := range servers {
		s.await("join the Cluster", func() bool {
			return strings.Contains(s.Client.ClusterInfo(context.Background()).Val(), "cluster_state:ok")
		})
	}
	return servers
}
