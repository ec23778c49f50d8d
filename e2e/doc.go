// Package e2e tests the built program from outside, with the real broker, store and model.
package e2e
