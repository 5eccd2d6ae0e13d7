package stats

import (
	"math"
	"testing"
)

// The expected values are those of scipy.stats.binomtest and fisher_exact, version 1.17.1.

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-9*want+1e-15 }

func TestWilson(t *testing.T) {
	for _, c := range []struct {
		k, n      int
		low, high float64
	}{
		{30, 50, 0.4618143774758936, 0.7239161026974346},
		{39, 50, 0.6475845041874633, 0.8724608402978558},
		{0, 10, 0, 0.27753279986288926},
		{10, 10, 0.7224672001371109, 1},
		{1, 2294, 7.695469201369673e-05, 0.002465195811133765},
		{0, 0, 0, 1},
	} {
		if low, high := Wilson(c.k, c.n); !near(low, c.low) || !near(high, c.high) {
			t.Errorf("%d of %d: got %v to %v, want %v to %v", c.k, c.n, low, high, c.low, c.high)
		}
	}
}

func TestMcNemar(t *testing.T) {
	for pair, want := range map[[2]int]float64{
		{4, 2}: 0.6875, {9, 0}: 0.00390625, {0, 1}: 1, {5, 5}: 1, {0, 0}: 1,
		{700, 600}: 0.0060157938610449395, {1000, 1200}: 2.1817026407914194e-05,
	} {
		if got := McNemar(pair[0], pair[1]); !near(got, want) {
			t.Errorf("%v: got %v, want %v", pair, got, want)
		}
	}
}

func TestFisher(t *testing.T) {
	for pair, want := range map[[2]int]float64{{13, 2}: 7.25321034013437e-05, {9, 6}: 0.2330461123927201, {3, 12}: 0.9999274678965987, {15, 0}: 6.44672503789385e-09} {
		if got := Fisher(pair[0], 15, pair[1], 15); !near(got, want) {
			t.Errorf("%v of 15: got %v, want %v", pair, got, want)
		}
	}
}
