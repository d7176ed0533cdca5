package dfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Entry is a file that was found.
type Entry struct {
	Path string
	Size int64
}

// Find returns the files that a user means, in order of name: the file of that very name, or else those that match it
// as a glob. A folder stands for the files in it. Wildcards and folders pass over names that begin with . or _,
// such as Hadoop's _SUCCESS.
func Find(pattern string) ([]Entry, error) {
	whole, err := Absolute(pattern)
	if err != nil {
		return nil, err
	}
	matches := []string{whole}
	if _, err := Stat(whole); errors.Is(err, fs.ErrNotExist) && hasWildcard(pattern) {
		if matches, err = glob(whole); err != nil {
			return nil, err
		}
	}
	var found []Entry
	for _, match := range matches {
		if found, err = appendFiles(found, match, true); err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: no file matches", whole)
	}
	return found, nil
}

func appendFiles(found []Entry, name string, enter bool) ([]Entry, error) {
	info, err := Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir():
		return append(found, Entry{name, info.Size()}), nil
	case !enter:
		return nil, fmt.Errorf("%s is a folder within a folder; reach its files with a glob such as */*", name)
	}
	members, err := matching(strings.TrimSuffix(name, "/"), "*")
	for i := 0; i < len(members) && err == nil; i++ {
		found, err = appendFiles(found, members[i], false)
	}
	return found, err
}

func hasWildcard(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

func glob(pattern string) ([]string, error) {
	server, name := Split(pattern)
	matches := []string{server}
	for segment := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		var deeper []string
		for _, folder := range matches {
			if info, err := Stat(folder + "/"); err != nil || !info.IsDir() {
				continue
			}
			if _, err := Stat(folder + "/" + segment); !errors.Is(err, fs.ErrNotExist) {
				deeper = append(deeper, folder+"/"+segment)
				continue
			}
			members, err := matching(folder, segment)
			if err != nil {
				return nil, err
			}
			deeper = append(deeper, members...)
		}
		matches = deeper
	}
	return matches, nil
}

func matching(folder, pattern string) (members []string, _ error) {
	names, err := List(folder + "/")
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		matches, err := path.Match(pattern, name)
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", folder, pattern, err)
		}
		if matches && (name[0] != '.' && name[0] != '_' || name[0] == pattern[0]) {
			members = append(members, folder+"/"+name)
		}
	}
	return members, nil
}
