package config

// ClusterFlags are the settings for what several servers share.
type ClusterFlags struct{}

// Cluster is ClusterFlags, checked.
type Cluster struct{}

func (c *checker) cluster(Flags) Cluster { return Cluster{} }
