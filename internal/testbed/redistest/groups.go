package redistest

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

// StartReplica starts a replica, and waits until it acknowledges writes.
func (s *Server) StartReplica(settings ...string) *Server {
	s.tb.Helper()
	online := strings.Count(s.Do("INFO", "replication"), "state=online")
	replica := Start(s.tb, append(settings, "replicaof "+host+" "+s.port())...)
	s.AwaitReplicas(online + 1)
	return replica
}

// AwaitReplicas waits until n replicas follow the server.
func (s *Server) AwaitReplicas(n int) {
	s.tb.Helper()
	await(s.tb, "replicas", func() bool {
		info, _ := s.try("INFO", "replication")
		return strings.Count(info, "state=online") >= n
	})
}

// Group is a primary and a replica, watched by a sentinel.
type Group struct {
	// Name is the primary's name at the sentinel.
	Name     string
	Sentinel *Server
	Servers  []*Server
}

// StartGroup starts a group whose sentinel is ready to fail over.
func StartGroup(tb testing.TB) *Group {
	tb.Helper()
	primary := Start(tb)
	g := &Group{Name: "argseal", Servers: []*Server{primary, primary.StartReplica()}}
	g.Sentinel = start(tb, true, func(port string) []string {
		return []string{
			"port " + port,
			"sentinel monitor " + g.Name + " " + host + " " + primary.port() + " 1",
			"sentinel down-after-milliseconds " + g.Name + " 2000",
			"sentinel failover-timeout " + g.Name + " 3000",
		}
	})
	// A sentinel's own pace would make one failover take half a minute. An
	// older one does not know this command, and is just slower.
	_, _ = g.Sentinel.try("SENTINEL", "DEBUG", "INFO-PERIOD", 200, "PING-PERIOD", 200, "PUBLISH-PERIOD", 200)
	await(tb, "the sentinel to see the replica", func() bool {
		return strings.Contains(g.Sentinel.Do("SENTINEL", "REPLICAS", g.Name), "master-link-status ok")
	})
	return g
}

// Primary returns the server that the sentinel names.
func (g *Group) Primary() *Server {
	named := g.Sentinel.Do("SENTINEL", "GET-MASTER-ADDR-BY-NAME", g.Name)
	return g.Servers[slices.IndexFunc(g.Servers, func(s *Server) bool { return strings.Contains(named, " "+s.port()) })]
}

// Replica returns the server that the sentinel does not name.
func (g *Group) Replica() *Server { return g.Servers[1-slices.Index(g.Servers, g.Primary())] }

// Failover has the sentinel promote the replica, whether or not the primary
// still runs, and returns the former primary.
func (g *Group) Failover() (former *Server) {
	former = g.Primary()
	await(former.tb, "the failover", func() bool {
		if g.Primary() != former {
			return true
		}
		// It refuses while one is under way, or until it trusts the replica.
		_, _ = g.Sentinel.try("SENTINEL", "FAILOVER", g.Name)
		return false
	})
	return former
}

// StartCluster starts three primaries that share all slots.
func StartCluster(tb testing.TB) []*Server {
	tb.Helper()
	const size, slots = 3, 16384
	var nodes []*Server
	var buses []string
	for i := range size {
		var bus string
		node := start(tb, false, func(port string) []string {
			bus = freePort()
			return append(durable(port), "cluster-enabled yes", "cluster-port "+bus)
		})
		node.Do("CLUSTER", "ADDSLOTSRANGE", i*slots/size, (i+1)*slots/size-1)
		node.Do("CLUSTER", "SET-CONFIG-EPOCH", i+1)
		for j, other := range nodes {
			node.Do("CLUSTER", "MEET", host, other.port(), buses[j])
		}
		nodes, buses = append(nodes, node), append(buses, bus)
	}
	for _, node := range nodes {
		await(tb, "the cluster", func() bool {
			info := node.Do("CLUSTER", "INFO")
			return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_size:"+strconv.Itoa(size))
		})
	}
	return nodes
}
