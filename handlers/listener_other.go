//go:build !unix

package handlers

import "math"

func fileLimit() uint64 { return math.MaxUint64 }
