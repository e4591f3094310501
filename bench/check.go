package main

import "fmt"

// A step of a measurement that goes wrong ends its group at once, as t.Fatal ends a test. So the measurements read
// as plain sequences of steps. Call check, must and require only on the group's own goroutine.

// failure is the panic with which a step ends its group.
type failure struct{ err error }

// check ends the group if err is not nil.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// must returns value, or ends the group if err is not nil.
func must[T any](value T, err error) T {
	check(err)
	return value
}

// require ends the group with this message unless ok is true.
func require(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// attempt runs steps, and returns the error that ended them, if any.
func attempt(steps func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	steps()
	return nil
}
