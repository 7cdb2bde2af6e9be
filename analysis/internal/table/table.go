// Package table writes and reads flat Parquet tables whose columns are bound to
// the fields of a row type. One definition serves both directions.
package table

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// A Table is a name and the columns of its rows, in order.
type Table[Row any] struct {
	Name    string
	Columns []Column[Row]
}

// File returns the name of the table's file.
func (t *Table[Row]) File() string { return t.Name + ".parquet" }

// A Column moves one field of many rows to and from Parquet values. get fills values from rows for writing, and set
// fills rows from values for reading.
type Column[Row any] struct {
	name string
	node parquet.Node
	get  func(rows []Row, values []parquet.Value)
	set  func(rows []Row, values []parquet.Value) // nil if no field holds the column
	// optional means that files of earlier releases lack the column. Every row then gets the value absent, which may be
	// a null.
	optional bool
	absent   parquet.Value
}

type integer interface{ ~int | ~int64 }

// getter returns the get function of a Column. Making a parquet.Value costs several times as much as copying one, and
// most columns repeat the row before, so consecutive equal fields share one value.
func getter[Row any, T comparable](field func(*Row) *T, wrap func(T) parquet.Value) func([]Row, []parquet.Value) {
	return func(rows []Row, values []parquet.Value) {
		var (
			previous T
			value    = wrap(previous)
		)
		for i := range rows {
			if current := *field(&rows[i]); current != previous {
				previous, value = current, wrap(current)
			}
			values[i] = value
		}
	}
}

// Int is a column of 64-bit signed integers.
func Int[Row any, T integer](name string, field func(*Row) *T) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Leaf(parquet.Int64Type),
		get: getter(field, func(n T) parquet.Value { return parquet.Int64Value(int64(n)) }),
		set: func(rows []Row, values []parquet.Value) {
			for i := range rows {
				*field(&rows[i]) = T(values[i].Int64())
				if values[i].IsNull() {
					*field(&rows[i]) = -1
				}
			}
		},
	}
}

// NullableInt is an Int whose -1 is a null in the file.
func NullableInt[Row any, T integer](name string, field func(*Row) *T) Column[Row] {
	c := Int(name, field)
	c.node = parquet.Optional(c.node)
	c.get = getter(field, func(n T) parquet.Value {
		if n == -1 {
			return parquet.NullValue()
		}
		return parquet.Int64Value(int64(n)).Level(0, 1, 0)
	})
	return c
}

// Added marks an integer column that files of earlier releases lack. In those files it reads as null, or as 0 if the
// column is not nullable.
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
		get: getter(field, func(label string) parquet.Value { return parquet.ByteArrayValue([]byte(label)) }),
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
	c.get = getter(field, func(label string) parquet.Value {
		if label == "" {
			return parquet.NullValue()
		}
		return parquet.ByteArrayValue([]byte(label)).Level(0, 1, 0)
	})
	return c
}

// Derived is a column of integers that are computed from the row's other fields. It is written, and skipped when
// reading.
func Derived[Row any](name string, value func(*Row) int64) Column[Row] {
	get := func(rows []Row, values []parquet.Value) {
		for i := range rows {
			values[i] = parquet.Int64Value(value(&rows[i]))
		}
	}
	return Column[Row]{name: name, node: parquet.Leaf(parquet.Int64Type), get: get}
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
	return Column[Row]{name: name, node: parquet.Optional(node), get: func(rows []Row, values []parquet.Value) {
		for i := range rows {
			values[i] = parquet.ValueOf(value(&rows[i]))
			if !values[i].IsNull() {
				values[i] = values[i].Level(0, 1, 0)
			}
		}
	}}
}

// Float is a column of doubles.
func Float[Row any](name string, field func(*Row) *float64) Column[Row] {
	return leaf(name, parquet.DoubleType, field, parquet.DoubleValue, parquet.Value.Double)
}

// Bool is a column of booleans.
func Bool[Row any](name string, field func(*Row) *bool) Column[Row] {
	return leaf(name, parquet.BooleanType, field, parquet.BooleanValue, parquet.Value.Boolean)
}

// leaf returns a column without nulls, whose fields wrap and unwrap convert to and from Parquet values.
func leaf[Row any, T comparable](
	name string, kind parquet.Type, field func(*Row) *T, wrap func(T) parquet.Value, unwrap func(parquet.Value) T,
) Column[Row] {
	return Column[Row]{
		name: name, node: parquet.Leaf(kind),
		get: getter(field, wrap),
		set: func(rows []Row, values []parquet.Value) {
			for i := range rows {
				*field(&rows[i]) = unwrap(values[i])
			}
		},
	}
}

// orderedGroup keeps columns in the order given, where parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name())
	})
	return fields
}

func (t *Table[Row]) schema() *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range t.Columns {
		root.Group[c.name], root.order = c.node, append(root.order, c.name)
	}
	return parquet.NewSchema(t.Name, root)
}
