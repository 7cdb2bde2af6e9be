// Package table writes and reads flat Parquet tables whose columns are bound to
// the fields of a row type. One definition serves both directions.
//
// table.go has the columns, and reader.go and writer.go the files. The writer gathers each column's cells with an
// encoder, of encoder.go and gather.go, and hands them to parquet-go through the feed of feed.go. codec.go
// compresses the pages.
package table

import (
	"fmt"

	"github.com/parquet-go/parquet-go"
)

// A Table is a name and the columns of its rows, in order.
type Table[Row any] struct {
	Name    string
	Columns []Column[Row]
}

// File returns the name of the table's file.
func (t *Table[Row]) File() string { return t.Name + ".parquet" }

// A Column moves one field of many rows to and from a file. A function that finds a field must accept a zero Row. If
// the field that it finds there lies within the row, it must find the same field in every row.
type Column[Row any] struct {
	name string
	node parquet.Node
	// encoder returns an encoder of the column, and the node to write it under. node is the column's own.
	encoder func(f *feed, node parquet.Node) (encoder[Row], parquet.Node)
	set     func(rows []Row, values []parquet.Value) // fills rows when reading; nil if no field holds the column
	// optional means that files of earlier releases lack the column. Every row then gets the value absent, which may be
	// a null.
	optional bool
	absent   parquet.Value
}

type integer interface{ ~int | ~int64 }

// integers returns a column that is only written, whose cells come from gather.
func integers[Row any](name string, gather func(rows []Row, cells []int64)) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Leaf(parquet.Int64Type),
		encoder: func(f *feed, node parquet.Node) (encoder[Row], parquet.Node) {
			return &intEncoder[Row]{feed: f, gather: gather, nullable: node.Optional()}, f.node(node)
		},
	}
}

// Int is a column of 64-bit signed integers.
func Int[Row any, T integer](name string, field func(*Row) *T) Column[Row] {
	c := integers(name, gatherer(field))
	c.set = func(rows []Row, values []parquet.Value) {
		for i := range rows {
			*field(&rows[i]) = T(values[i].Int64())
			if values[i].IsNull() {
				*field(&rows[i]) = null
			}
		}
	}
	return c
}

// NullableInt is an Int whose -1 is a null in the file.
func NullableInt[Row any, T integer](name string, field func(*Row) *T) Column[Row] {
	c := Int(name, field)
	c.node = parquet.Optional(c.node)
	return c
}

// Indexed stores an integer column with a dictionary. That is smaller and several times faster if the column has few
// different values, as one of hosts or sizes has, and slower if most values differ, as ids and times do.
func (c Column[Row]) Indexed() Column[Row] {
	c.node = parquet.Encoded(c.node, &parquet.RLEDictionary)
	return c
}

// Added marks a column that files of earlier releases lack. In those files it reads as null. One that is not nullable
// must hold integers, and reads as 0.
func (c Column[Row]) Added() Column[Row] {
	c.optional = true
	if !c.node.Optional() {
		c.absent = parquet.Int64Value(0)
	}
	return c
}

// String is a column of labels, which are stored with a dictionary.
func String[Row any](name string, field func(*Row) *string) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
		encoder: func(f *feed, node parquet.Node) (encoder[Row], parquet.Node) {
			return &labelEncoder[Row]{feed: f, field: field, nullable: node.Optional()}, f.node(node)
		},
		set: func(rows []Row, values []parquet.Value) {
			previous := ""
			for i := range rows {
				if label := values[i].ByteArray(); string(label) != previous {
					previous = string(label)
				}
				*field(&rows[i]) = previous
			}
		},
	}
}

// NullableString is a String whose "" is a null in the file.
func NullableString[Row any](name string, field func(*Row) *string) Column[Row] {
	c := String(name, field)
	c.node = parquet.Optional(c.node)
	return c
}

// Derived is a column of integers that are computed from the row's other fields. It is written, and skipped when
// reading.
func Derived[Row any](name string, value func(*Row) int64) Column[Row] {
	return integers(name, computer(value))
}

// Computed is a nullable column that is only written. like gives its type by example: an int64, a float64, a bool or a
// string. value returns that type, or nil for a null.
func Computed[Row any](name string, like any, value func(*Row) any) Column[Row] {
	var node parquet.Node
	switch like.(type) {
	case int64:
		node = parquet.Leaf(parquet.Int64Type)
	case float64:
		node = parquet.Leaf(parquet.DoubleType)
	case bool:
		node = parquet.Leaf(parquet.BooleanType)
	case string:
		node = parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	default:
		panic(fmt.Sprintf("column %s cannot hold a %T", name, like))
	}
	return Column[Row]{name: name, node: parquet.Optional(node), encoder: byValue(func(row *Row) parquet.Value {
		cell := parquet.ValueOf(value(row))
		if cell.IsNull() {
			return cell
		}
		return cell.Level(0, 1, 0)
	})}
}

// byValue returns the encoder function of a column whose cells are written as parquet.Values.
func byValue[Row any](value func(*Row) parquet.Value) func(*feed, parquet.Node) (encoder[Row], parquet.Node) {
	return func(f *feed, node parquet.Node) (encoder[Row], parquet.Node) {
		return &valueEncoder[Row]{feed: f, value: value}, node
	}
}

// Float is a column of doubles.
func Float[Row any](name string, field func(*Row) *float64) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Leaf(parquet.DoubleType), set: setter(field, parquet.Value.Double),
		encoder: byValue(func(row *Row) parquet.Value { return parquet.DoubleValue(*field(row)) }),
	}
}

// Bool is a column of booleans.
func Bool[Row any](name string, field func(*Row) *bool) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Leaf(parquet.BooleanType), set: setter(field, parquet.Value.Boolean),
		encoder: func(f *feed, node parquet.Node) (encoder[Row], parquet.Node) {
			return &boolEncoder[Row]{feed: f, field: field}, f.node(node)
		},
	}
}

// setter returns the set function of a column without nulls.
func setter[Row, T any](field func(*Row) *T, unwrap func(parquet.Value) T) func([]Row, []parquet.Value) {
	return func(rows []Row, values []parquet.Value) {
		for i := range rows {
			*field(&rows[i]) = unwrap(values[i])
		}
	}
}
