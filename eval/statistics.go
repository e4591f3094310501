package main

import "math"

// wilsonInterval returns the 95% interval of a rate. Unlike the normal approximation, it holds for few trials, and
// where none or all succeeded.
func wilsonInterval(successes, trials int) (low, high float64) {
	const z = 1.959964
	n, rate := float64(trials), float64(successes)/float64(trials)
	centre := rate + z*z/(2*n)
	margin := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	return max(0, (centre-margin)/scale), min(1, (centre+margin)/scale)
}

// signTest returns the chance that two equally good runs split the tasks on which they differ at least this unevenly.
// This is McNemar's exact test.
func signTest(onlyFirst, onlySecond int) float64 {
	n := onlyFirst + onlySecond
	// Logarithms keep 2 to the power of -n from becoming zero in a large run.
	tail, logChance := 0.0, -float64(n)*math.Ln2
	for k := range min(onlyFirst, onlySecond) + 1 {
		tail += math.Exp(logChance)
		logChance += math.Log(float64(n-k) / float64(k+1))
	}
	return min(1, 2*tail)
}
