package main

import (
	"fmt"
	"go/types"
	"iter"
	"slices"
	"strings"
)

var channels = map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}

// spell writes a type without what may change freely: the names of parameters and type parameters.
// It adds the module's types that it meets to the surface.
func (s *surface) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Named:
		s.addType(t.Origin())
		return s.name(t.Obj(), t.TypeArgs())
	case *types.Alias:
		// What another module's alias stands for can change with its version, or with Go's.
		if t.Obj().Pkg() != nil && !s.owns(t.Obj().Pkg()) {
			return s.name(t.Obj(), t.TypeArgs())
		}
		return s.spell(t.Rhs())
	case *types.TypeParam:
		return fmt.Sprintf("$%d", t.Index())
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Chan:
		return channels[t.Dir()] + s.spell(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		return "struct{" + strings.Join(each(t.Fields(), func(f *types.Var) string { return f.Name() + " " + s.spell(f.Type()) }), "; ") + "}"
	case *types.Interface:
		return s.methodSet(t)
	default:
		return t.String()
	}
}

func (s *surface) name(o *types.TypeName, args *types.TypeList) string {
	name := o.Name() + bracketed(each(args.Types(), s.spell))
	if o.Pkg() == nil {
		return name
	}
	return s.pathOf(o.Pkg()) + "." + name
}

func (s *surface) signature(f *types.Signature) string {
	typeOf := func(v *types.Var) string { return s.spell(v.Type()) }
	params, results := each(f.Params().Variables(), typeOf), each(f.Results().Variables(), typeOf)
	if last := len(params) - 1; f.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	returns := strings.Join(results, ", ")
	if len(results) > 1 {
		returns = "(" + returns + ")"
	}
	return strings.TrimSpace(s.typeParams(f.TypeParams()) + "(" + strings.Join(params, ", ") + ") " + returns)
}

func (s *surface) typeParams(params *types.TypeParamList) string {
	return bracketed(each(params.TypeParams(), func(p *types.TypeParam) string { return s.spell(p) + " " + s.spell(p.Constraint()) }))
}

func (s *surface) methodSet(t *types.Interface) string {
	if t.Empty() {
		return "any"
	}
	parts := each(t.Methods(), func(m *types.Func) string {
		if !m.Exported() {
			return "unexported methods"
		}
		return m.Name() + s.signature(m.Signature())
	})
	if !t.IsMethodSet() {
		parts = append(parts, each(t.EmbeddedTypes(), s.spell)...)
	}
	slices.Sort(parts)
	return "interface{" + strings.Join(slices.Compact(parts), "; ") + "}"
}

func each[T any](items iter.Seq[T], text func(T) string) []string {
	var texts []string
	for item := range items {
		texts = append(texts, text(item))
	}
	return texts
}

func bracketed(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
