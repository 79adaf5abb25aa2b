//go:build !unix

package main

import "math"

func descriptorLimit() int { return math.MaxInt32 }
