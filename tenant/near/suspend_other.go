//go:build !linux && !darwin

package near

import "time"

// suspended is not known on these systems.
func suspended() time.Duration { return 0 }
