// Package model has the plain data that goes into a network and comes out of it.
package model
