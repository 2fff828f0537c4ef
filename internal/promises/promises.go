// Package promises holds only tests. They keep two promises, against what each
// release left in testdata: a program written for it keeps working, and what it
// stored opens whole. CONTRIBUTING.md says how a release adds its own.
package promises
