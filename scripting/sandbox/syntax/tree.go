// Package syntax parses Lua 5.1 into a tree whose variables are resolved. It accepts what Lua accepts, and words its
// errors as Lua does; gopher-lua's parser does neither, and has no bound on nesting.
package syntax

import lua "github.com/yuin/gopher-lua"

// A Variable is one declaration of a local.
type Variable struct {
	Name     string
	Register int
	block    *Block
	scope    *scope
	shadowed *Variable
	used     bool
}

// A Block is a scope, whose locals take the registers from Base up.
type Block struct {
	Statements []Statement
	Base       int
	Captured   bool // a closure refers to one of its locals
}

// A Capture says where a closure finds an upvalue: in a register of the enclosing function, or among its upvalues.
type Capture struct {
	Local    bool
	Index    int
	variable *Variable
}

// An Expression is one of the types below. A Line is the one that Lua reports if the operation fails.
type Expression interface{ expression() }

type isExpression struct{}

func (isExpression) expression() {}

// Constant and the rest of these are the expressions.
type (
	Constant struct {
		isExpression
		Value lua.LValue
	}
	Vararg struct{ isExpression }
	Local  struct {
		isExpression
		*Variable
	}
	Upvalue struct {
		isExpression
		Name  string
		Index int
	}
	Global struct {
		isExpression
		Name string
		Line int
	}
	Index struct {
		isExpression
		Object, Key Expression
		Line        int
	}
	Call struct {
		isExpression
		Callee Expression // the receiver, if there is a Method
		Method string
		Args   []Expression
		Line   int
	}
	Parenthesized struct {
		isExpression
		Inner Expression
	}
	Unary struct {
		isExpression
		Operator string
		Operand  Expression
		Line     int
	}
	Binary struct {
		isExpression
		Operator    string
		Left, Right Expression
		Line        int
	}
	Table struct {
		isExpression
		Fields []Field
	}
	Function struct {
		isExpression
		Parameters int
		Variadic   bool
		NeedsArg   bool // it reads its extra arguments from the table arg, as in Lua 5.0
		Captures   []Capture
		Body       *Block
		Line       int
	}
)

// A Field is an entry of a table constructor. An item of the list has no Key.
type Field struct {
	Key, Value Expression
	Line       int
}

// A Statement is one of the types below.
type Statement interface{ statement() }

type isStatement struct{}

func (isStatement) statement() {}

// Declare and the rest of these are the statements.
type (
	Declare struct {
		isStatement
		Count  int
		Values []Expression
	}
	Assign struct {
		isStatement
		Targets, Values []Expression
		Line            int
	}
	Evaluate struct {
		isStatement
		Call *Call
	}
	Do struct {
		isStatement
		Body *Block
	}
	If struct {
		isStatement
		Branches []Branch
	}
	While struct {
		isStatement
		Condition Expression
		Body      *Block
	}
	Repeat struct {
		isStatement
		Body  *Block
		Until Expression
	}
	NumericFor struct {
		isStatement
		Bounds []Expression // start, limit and step
		Body   *Block
		Line   int
	}
	GenericFor struct {
		isStatement
		Count  int
		Values []Expression
		Body   *Block
		Line   int
	}
	Return struct {
		isStatement
		Values []Expression
	}
	Break struct{ isStatement }
)

// A Branch is one arm of an [If]. The else arm has no Condition.
type Branch struct {
	Condition Expression
	Body      *Block
}
