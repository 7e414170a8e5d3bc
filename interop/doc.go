// Package interop holds the tests that have the vendors' SDKs as peers. It is a module of its own,
// so that skyl's users never download them.
package interop
