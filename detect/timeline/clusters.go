package timeline

// Clusters is the state of the signal clusters and the node groups.
type Clusters struct {
	Points int
}
