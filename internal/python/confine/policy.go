package confine

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Policy says what a confined process may read, besides the system's shared libraries.
type Policy struct {
	Whole []string // files, and folders with all that is in them
	// Folders are the user's own. They can be listed, but of the files that [Files] finds there
	// only modules, arrays and weights can be read.
	Folders []string
}

// system is what the dynamic loader and numerical libraries read.
var system = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/local/lib64", "/nix/store", "/gnu/store",
	"/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu",
}

var moduleOrWeights = regexp.MustCompile(`(?i)\.(py|so(\.\d+)*|npy|npz|mat|h5|hdf5|pt|pt2|pth|ckpt|safetensors|` +
	`onnx|keras|tflite|gguf|msgpack|eqx|pkl|joblib|bin)$`)

// IsModuleOrWeights reports whether a file is named like a Python module, a shared library, an
// array or a network's weights.
func IsModuleOrWeights(path string) bool { return moduleOrWeights.MatchString(filepath.Base(path)) }

// isMetadata reports whether a file describes a package, as importlib.metadata needs.
func isMetadata(path string) bool {
	return slices.Contains([]string{".dist-info", ".egg-info"}, filepath.Ext(filepath.Dir(path))) &&
		slices.Contains([]string{"METADATA", "PKG-INFO", "entry_points.txt", "top_level.txt"}, filepath.Base(path))
}

// A grant is a policy spelled out, in paths without links.
type grant struct {
	whole, listed []string
	files         map[string]bool
}

func (p Policy) grant() grant {
	g := grant{whole: resolve(slices.Concat(system, p.Whole)), files: map[string]bool{}}
	for _, folder := range resolve(p.Folders) {
		if g.Allows(folder) {
			continue
		}
		g.listed = append(g.listed, folder)
		for _, path := range Files(folder) {
			if IsModuleOrWeights(path) || isMetadata(path) {
				g.files[path] = true
			}
		}
	}
	return g
}

// Allows reports whether a path, which must exist, can be read.
func (g grant) Allows(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	return err == nil && (g.files[path] || Within(path, g.whole))
}

// Lists reports whether a folder can be listed, or does not exist.
func (g grant) Lists(folder string) bool {
	folder, err := filepath.EvalSymlinks(folder)
	return err != nil || Within(folder, g.listed) || Within(folder, g.whole)
}

// Within reports whether a path is one of the roots, or lies under one, by its spelling.
func Within(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(root, "/")+"/")
	})
}

// resolve follows the links in paths, and drops those that lead nowhere or repeat.
func resolve(paths []string) (resolved []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && !slices.Contains(resolved, target) {
			resolved = append(resolved, target)
		}
	}
	return resolved
}

// How far [Files] looks. A model may sit in a home folder, and must still start at once.
const (
	maxFolders = 2000
	maxNames   = 50_000
)

// Files lists the regular files under a folder, leaving out links, hidden names, caches and Python
// environments. Packages that can be imported from the folder are listed whole. The rest is listed
// nearest first, up to a limit.
func Files(root string) []string {
	var files []string
	importable, others := []string{root}, []string{}
	for i := 0; i < len(importable); i++ {
		found, folders, _ := list(importable[i])
		files = append(files, found...)
		for _, folder := range folders {
			if has(folder, "__init__.py") {
				importable = append(importable, folder)
			} else {
				others = append(others, folder)
			}
		}
	}
	for i, names := 0, 0; i < min(len(others), maxFolders) && names < maxNames; i++ {
		if has(others[i], "pyvenv.cfg") || has(others[i], "conda-meta") {
			continue
		}
		found, folders, size := list(others[i])
		files = append(files, found...)
		others = append(others, folders...)
		names += min(size, maxNames/10) // one folder of data must not hide all the rest
	}
	return files
}

// list returns the visible files and folders in a folder, and how many names it has in all.
func list(folder string) (files, folders []string, size int) {
	entries, _ := os.ReadDir(folder) // what cannot be listed is not granted
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name[0] == '.', name == "__pycache__", name == "node_modules":
		case entry.Type() == fs.ModeDir:
			folders = append(folders, filepath.Join(folder, name))
		case entry.Type().IsRegular():
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files, folders, len(entries)
}

func has(folder, name string) bool {
	_, err := os.Lstat(filepath.Join(folder, name))
	return err == nil
}
