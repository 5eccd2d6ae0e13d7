package dataset

import "fmt"

// position is a line of a text file, or a row of a Parquet file. Both count from 1.
type position struct {
	file      string
	line, row int
}

func (p position) place() string {
	if p.row > 0 {
		return fmt.Sprintf("row %d", p.row)
	}
	return fmt.Sprintf("line %d", p.line)
}

// errorf returns an error that names the position and, unless it is empty, the field.
func (p position) errorf(field, format string, args ...any) error {
	where := fmt.Sprintf("%s:%d", p.file, p.line)
	if p.row > 0 {
		where = p.file + ": " + p.place()
	}
	if field != "" {
		where += ": " + field
	}
	return fmt.Errorf("%s: %w", where, fmt.Errorf(format, args...))
}
