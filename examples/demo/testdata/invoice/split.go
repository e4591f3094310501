// Package invoice shares out bills.
package invoice

// Split shares an amount in cents among people, as evenly as whole cents allow.
func Split(cents, people int) []int {
	shares := make([]int, people)
	for i := range shares {
		shares[i] = cents / people
	}
	return shares
}
