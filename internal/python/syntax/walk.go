package syntax

import "reflect"

// Walk calls visit on each node and block below root, parents first, and enters those for which it returns true.
func Walk(root any, visit func(node any) bool) {
	var enter func(v reflect.Value)
	enter = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Interface:
			enter(v.Elem())
		case reflect.Pointer:
			if !v.IsNil() && visit(v.Interface()) {
				enter(v.Elem())
			}
		case reflect.Slice, reflect.Array:
			if block, ok := v.Interface().([]Stmt); !ok || visit(block) {
				for i := range v.Len() {
					enter(v.Index(i))
				}
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if v.Type().Field(i).IsExported() {
					enter(v.Field(i))
				}
			}
		}
	}
	enter(reflect.ValueOf(root))
}

// Find returns every node of one type below root.
func Find[T any](root any) (nodes []T) {
	Walk(root, func(node any) bool {
		if t, ok := node.(T); ok {
			nodes = append(nodes, t)
		}
		return true
	})
	return nodes
}
