package app

// clusterParts is what several servers share.
type clusterParts struct{}

func (a *App) openCluster() error { return nil }
