package grade

import (
	"iter"
	"strings"
)

// statement is a complete shell command list, of one line or more.
type statement struct {
	// Line is its first line.
	Line
	// commands are the words of its simple commands, without their quotes.
	commands [][]string
	// alone is set when it is one whole line, outside any compound command.
	alone bool
}

// statements splits a script. It knows enough of the shell to tell commands
// from text: quotes, comments, continuations, here-documents and nesting.
func statements(script string) iter.Seq[statement] {
	return func(yield func(statement) bool) {
		var lex lexer
		var current statement
		number := 0
		for line := range strings.SplitSeq(script, "\n") {
			number++
			if current.Number == 0 {
				current.Line = Line{number, line}
			}
			if !lex.feed(line) {
				continue
			}
			current.commands, current.alone = lex.commands, current.Number == number
			if !yield(current) {
				return
			}
			lex, current = lexer{}, statement{}
		}
	}
}

// lexer is the state of one statement.
type lexer struct {
	commands [][]string
	words    []string
	word     []byte
	inWord   bool
	quote    byte // the quote that is open, or 0
	depth    int  // of brackets and compound commands
	cases    int  // how many of those are case commands, where ")" closes nothing
	dangling bool // the last token was an operator that needs another command

	documents []hereDocument // announced, and not yet ended
	announced *hereDocument  // its delimiter is the next word
	inBody    bool
}

type hereDocument struct {
	delimiter string
	indented  bool
}

// feed takes the next line, and reports whether it completes the statement.
func (l *lexer) feed(line string) bool {
	if l.inBody {
		if l.documents[0].indented {
			line = strings.TrimLeft(line, "\t")
		}
		if line == l.documents[0].delimiter {
			l.documents = l.documents[1:]
		}
	} else {
		for line != "" {
			if line == `\` && l.quote != '\'' {
				return false
			}
			line = line[l.step(line):]
		}
		if l.quote != 0 {
			return false
		}
		l.endCommand()
	}
	l.inBody = len(l.documents) > 0
	return !l.inBody && !l.dangling && l.depth <= 0
}

// step consumes the start of s, and returns how many bytes that was.
func (l *lexer) step(s string) int {
	switch c := s[0]; {
	case c == '\\' && l.quote != '\'':
		l.word, l.inWord = append(l.word, s[1]), true
		return 2
	case l.quote != 0 && c == l.quote:
		l.quote = 0
	case l.quote != 0:
		l.word = append(l.word, c)
	case c == '\'' || c == '"' || c == '`':
		l.quote, l.inWord = c, true
	case c == '#' && !l.inWord:
		return len(s)
	case c == ' ' || c == '\t':
		l.endWord()
	case strings.IndexByte("<>&|;()", c) >= 0:
		l.endWord()
		return l.operator(s)
	default:
		l.word, l.inWord = append(l.word, c), true
	}
	return 1
}

func (l *lexer) operator(s string) int {
	switch {
	case strings.HasPrefix(s, "<<<"):
		return 3
	case strings.HasPrefix(s, "<<-"):
		l.announced = &hereDocument{indented: true}
		return 3
	case strings.HasPrefix(s, "<<"):
		l.announced = &hereDocument{}
		return 2
	case strings.HasPrefix(s, ">&"):
		return 2
	case s[0] == '<' || s[0] == '>':
		return 1
	}
	l.endCommand()
	switch {
	case strings.HasPrefix(s, "&&"):
		l.dangling = true
		return 2
	case s[0] == '|':
		l.dangling = true
	case s[0] == '(':
		l.depth++
	case s[0] == ')' && l.cases == 0:
		l.depth--
	}
	return 1
}

func (l *lexer) endWord() {
	if !l.inWord {
		return
	}
	word := string(l.word)
	l.word, l.inWord, l.dangling = l.word[:0], false, false
	if l.announced != nil {
		l.announced.delimiter = word
		l.documents, l.announced = append(l.documents, *l.announced), nil
	} else if len(l.words) > 0 || !l.keyword(word) {
		l.words = append(l.words, word)
	}
}

// keyword reports whether word, at the start of a command, is the shell's own.
func (l *lexer) keyword(word string) bool {
	switch word {
	case "if", "for", "while", "until", "{":
		l.depth++
	case "fi", "done", "}":
		l.depth--
	case "case":
		l.depth++
		l.cases++
	case "esac":
		l.depth--
		l.cases--
	case "then", "elif", "else", "do", "!":
	default:
		return false
	}
	return true
}

func (l *lexer) endCommand() {
	l.endWord()
	if len(l.words) > 0 {
		l.commands, l.words = append(l.commands, l.words), nil
	}
}
