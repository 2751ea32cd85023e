package main

import "testing"

func TestLimitFor(t *testing.T) {
	for _, c := range []struct{ live, withPointers, want uint64 }{{4, 2, 288}, {256, 2, 296}, {256, 128, 800}} {
		if got := limitFor(c.live<<20, c.withPointers<<20) >> 20; uint64(got) != c.want {
			t.Errorf("%+v: the limit is %d MiB", c, got)
		}
	}
}

func TestGrowthFor(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 800, 4: 800, 16: 200, 32: 100, 128: 100, 256: 50, 4096: 20} {
		if got := growthFor(megabytes << 20); got != want {
			t.Errorf("a heap of %d MiB may grow by %d%%, not by %d%%", megabytes, got, want)
		}
	}
}
