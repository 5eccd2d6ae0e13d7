// Package stats says how much of a score, or of a gap between two, chance could explain.
package stats

import "math"

// z is the standard normal quantile for a two-sided 95% interval.
const z = 1.959963984540054

// Wilson returns the 95% score interval for a rate of k in n, with no continuity
// correction. With n zero, that is all of 0 to 1.
func Wilson(k, n int) (low, high float64) {
	if n == 0 {
		return 0, 1
	}
	lowest := func(k int) float64 {
		hits, total := float64(k), float64(n)
		return max(0, (hits+z*z/2-z*math.Sqrt(hits*(total-hits)/total+z*z/4))/(total+z*z))
	}
	return lowest(k), 1 - lowest(n-k)
}

// McNemar returns the exact two-sided p-value for paired verdicts: the chance of
// a split at least this uneven, if each changed verdict were a toss of a fair coin.
func McNemar(gained, lost int) float64 {
	n, tail := gained+lost, 0.0
	for k := range min(gained, lost) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(1, 2*tail)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}
