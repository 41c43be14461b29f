package main

import (
	"fmt"
	"go/types"
	"strings"
)

// surface collects the facts about a module that its users' code can depend on.
type surface struct {
	module string
	facts  map[string]bool
	seen   map[*types.TypeName]bool
}

func newSurface(module string) *surface {
	return &surface{module: module, facts: map[string]bool{}, seen: map[*types.TypeName]bool{}}
}

func (s *surface) state(of types.Object, format string, args ...any) {
	s.facts[s.pathOf(of.Pkg())+": "+fmt.Sprintf(format, args...)] = true
}

func (s *surface) owns(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path()+"/", s.module+"/")
}

func (s *surface) pathOf(pkg *types.Package) string {
	return strings.TrimPrefix(pkg.Path(), s.module+"/")
}

func (s *surface) addPackage(pkg *types.Package) {
	s.facts[s.pathOf(pkg)+": package "+pkg.Name()] = true
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			s.addObject(object)
		}
	}
}

func (s *surface) addObject(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		s.state(o, "const %s %s = %s", o.Name(), s.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		s.state(o, "var %s %s", o.Name(), s.spell(o.Type()))
	case *types.Func:
		s.state(o, "func %s%s", o.Name(), s.signature(o.Signature()))
	case *types.TypeName:
		switch t := o.Type().(type) {
		case *types.Alias:
			s.state(o, "type %s%s = %s", o.Name(), s.typeParams(t.TypeParams()), s.spell(t.Rhs()))
		case *types.Named:
			s.addType(t)
		}
	}
}

// addType is also called for the unexported and internal types that exported names lead to.
func (s *surface) addType(t *types.Named) {
	o := t.Obj()
	if s.seen[o] || !s.owns(o.Pkg()) {
		return
	}
	s.seen[o] = true
	head := "type " + o.Name() + s.typeParams(t.TypeParams())
	pointerMethods := s.addMethods(t)
	fields, ok := t.Underlying().(*types.Struct)
	if !ok {
		// So one fact holds all of an interface's methods: another would break its implementations.
		s.state(o, "%s %s", head, s.spell(t.Underlying()))
		return
	}
	s.state(o, "%s struct", head)
	s.addFields(t, fields, map[*types.Struct]bool{})
	// A type with pointer methods is held by pointer, so its private fields are free to change.
	if !pointerMethods && types.Comparable(t) {
		s.state(o, "type %s is comparable", o.Name())
	}
}

// addMethods gives a value's methods to its pointer too, so that a receiver may become a value.
func (s *surface) addMethods(t *types.Named) (pointerMethods bool) {
	if types.IsInterface(t) {
		return false
	}
	ofValue, ofPointer := types.NewMethodSet(t), types.NewMethodSet(types.NewPointer(t))
	for prefix, set := range map[string]*types.MethodSet{"": ofValue, "*": ofPointer} {
		for method := range set.Methods() {
			if f, ok := method.Obj().(*types.Func); ok && f.Exported() {
				s.state(t.Obj(), "method (%s%s) %s%s", prefix, t.Obj().Name(), f.Name(), s.signature(f.Signature()))
			}
		}
	}
	return ofPointer.Len() > ofValue.Len()
}

// addFields tells promoted fields from a struct's own, which a literal can name.
func (s *surface) addFields(t *types.Named, from *types.Struct, visited map[*types.Struct]bool) {
	visited[from] = true
	for field := range from.Fields() {
		if found, path, _ := types.LookupFieldOrMethod(t, true, nil, field.Name()); field.Exported() && found == field {
			fact := fmt.Sprintf("field %s.%s %s", t.Obj().Name(), field.Name(), s.spell(field.Type()))
			if len(path) > 1 {
				fact += ", promoted"
			}
			s.state(t.Obj(), "%s", fact)
		}
		inner := field.Type().Underlying()
		if pointer, ok := inner.(*types.Pointer); ok {
			inner = pointer.Elem().Underlying()
		}
		if embedded, ok := inner.(*types.Struct); ok && field.Embedded() && !visited[embedded] {
			s.addFields(t, embedded, visited)
		}
	}
}
