// Writes what go/types says about each call in a corpus, as the rows that score.py reads.
//
//	go run go_oracle.go CORPUS > oracle.jsonl
//
// The corpus is one module, with its go.mod at the root. Only the files that the host builds are
// judged, tests included. Conversions are no calls, and get no row.
package main

import (
	"bufio"
	"encoding/json"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

type definition struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

type oracle struct {
	root     string
	module   string
	files    *token.FileSet
	texts    map[string][]byte
	imported map[string]*types.Package
	out      *json.Encoder
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run go_oracle.go CORPUS")
	}
	build.Default.CgoEnabled = false
	out := bufio.NewWriter(os.Stdout)
	root := must(filepath.Abs(os.Args[1]))
	o := oracle{root, moduleOf(root), token.NewFileSet(), map[string][]byte{}, map[string]*types.Package{}, json.NewEncoder(out)}
	check(filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "testdata" || entry.Name() == "vendor" {
			return fs.SkipDir
		}
		o.judgeFolder(folder)
		return nil
	}))
	check(out.Flush())
}

// The standard library's packages are imported without their module's name.
func moduleOf(root string) string {
	line := regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(must(os.ReadFile(filepath.Join(root, "go.mod"))))
	if line == nil {
		log.Fatal("go.mod names no module")
	}
	if name := string(line[1]); name != "std" {
		return name
	}
	return ""
}

// Import looks in the corpus, then in the toolchain.
func (o *oracle) Import(name string) (*types.Package, error) {
	if name == "unsafe" {
		return types.Unsafe, nil
	}
	if known := o.imported[name]; known != nil {
		return known, nil
	}
	library := filepath.Join(build.Default.GOROOT, "src")
	folders := []string{filepath.Join(library, name), filepath.Join(library, "vendor", name)}
	if inside, ok := strings.CutPrefix(name, o.module); ok {
		folders = slices.Insert(folders, 0, filepath.Join(o.root, inside))
	}
	for _, folder := range folders {
		if found, err := build.ImportDir(folder, 0); err == nil {
			o.imported[name] = o.typeCheck(name, o.parse(folder, found.GoFiles), nil)
			return o.imported[name], nil
		}
	}
	return nil, fs.ErrNotExist
}

func (o *oracle) parse(folder string, names []string) (parsed []*ast.File) {
	for _, name := range names {
		name = filepath.Join(folder, name)
		o.texts[name] = must(os.ReadFile(name))
		parsed = append(parsed, must(parser.ParseFile(o.files, name, o.texts[name], parser.SkipObjectResolution)))
	}
	return parsed
}

// A missing dependency leaves the calls that need it without an answer.
func (o *oracle) typeCheck(name string, files []*ast.File, info *types.Info) *types.Package {
	config := types.Config{Importer: o, IgnoreFuncBodies: info == nil, Error: func(error) {}}
	checked, _ := config.Check(name, o.files, files, info)
	return checked
}

func (o *oracle) judgeFolder(folder string) {
	found, err := build.ImportDir(folder, 0)
	if err != nil {
		return
	}
	name := path.Join(o.module, filepath.ToSlash(must(filepath.Rel(o.root, folder))))
	withTests := o.judge(name, o.parse(folder, slices.Concat(found.GoFiles, found.TestGoFiles)))
	// The external tests, and whatever they import, see the package with its own tests.
	if len(found.XTestGoFiles) > 0 {
		plain := o.imported
		o.imported = map[string]*types.Package{name: withTests}
		for other, checked := range plain {
			if other != name && !dependsOn(checked, name, map[*types.Package]bool{}) {
				o.imported[other] = checked
			}
		}
		o.judge(name+"_test", o.parse(folder, found.XTestGoFiles))
		o.imported = plain
	}
}

func dependsOn(importer *types.Package, name string, seen map[*types.Package]bool) bool {
	if seen[importer] {
		return false
	}
	seen[importer] = true
	return slices.ContainsFunc(importer.Imports(), func(imported *types.Package) bool {
		return imported.Path() == name || dependsOn(imported, name, seen)
	})
}

func (o *oracle) judge(name string, files []*ast.File) *types.Package {
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Types: map[ast.Expr]types.TypeAndValue{}}
	checked := o.typeCheck(name, files, info)
	for _, file := range files {
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok && !info.Types[call.Fun].IsType() {
				check(o.out.Encode(o.rowOf(call, info)))
			}
		}
	}
	return checked
}

func (o *oracle) rowOf(call *ast.CallExpr, info *types.Info) map[string]any {
	file, _ := o.inCorpus(call.Pos())
	startLine, startCol := o.position(call.Pos())
	endLine, endCol := o.position(call.End())
	verdict, definitions, reason := "unjudged", []definition{}, any(nil)
	name := calleeName(call.Fun)
	switch callee := info.Uses[name].(type) {
	case *types.Func:
		verdict = "outside"
		if file, ok := o.inCorpus(callee.Pos()); ok {
			line, _ := o.position(callee.Pos())
			verdict, definitions = "repo", []definition{{file, line}}
		}
	case *types.Builtin:
		verdict = "outside"
	case *types.Var:
		reason = "variable, parameter or field"
	default:
		reason = "unknown to the checker"
		if name == nil {
			reason = "function literal or result"
		}
	}
	return map[string]any{
		"file": file, "startLine": startLine, "startCol": startCol, "endLine": endLine, "endCol": endCol,
		"verdict": verdict, "definitions": definitions, "reason": reason,
	}
}

func calleeName(callee ast.Expr) *ast.Ident {
	switch callee := ast.Unparen(callee).(type) {
	case *ast.Ident:
		return callee
	case *ast.SelectorExpr:
		return callee.Sel
	case *ast.IndexExpr:
		return calleeName(callee.X)
	case *ast.IndexListExpr:
		return calleeName(callee.X)
	}
	return nil
}

func (o *oracle) inCorpus(at token.Pos) (string, bool) {
	return strings.CutPrefix(filepath.ToSlash(o.files.PositionFor(at, false).Filename), filepath.ToSlash(o.root)+"/")
}

// Columns count code points.
func (o *oracle) position(at token.Pos) (line, column int) {
	place := o.files.PositionFor(at, false)
	return place.Line, 1 + utf8.RuneCount(o.texts[place.Filename][place.Offset-place.Column+1:place.Offset])
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
