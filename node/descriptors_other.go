//go:build !unix

package node

import "math"

func descriptorLimit() int { return math.MaxInt32 }
