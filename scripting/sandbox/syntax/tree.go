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

type (
	// Constant is nil, a boolean, a number or a string.
	Constant struct {
		isExpression
		Value lua.LValue
	}
	// Vararg is the extra arguments: "...".
	Vararg struct{ isExpression }
	// Local is a variable of this function.
	Local struct {
		isExpression
		*Variable
	}
	// Upvalue is a variable of an enclosing function.
	Upvalue struct {
		isExpression
		Name  string
		Index int
	}
	// Global is a name that no function declares.
	Global struct {
		isExpression
		Name string
		Line int
	}
	// Index is object[key].
	Index struct {
		isExpression
		Object, Key Expression
		Line        int
	}
	// Call is callee(args), or callee:method(args).
	Call struct {
		isExpression
		Callee Expression // the receiver, if there is a Method
		Method string
		Args   []Expression
		Line   int
	}
	// Parenthesized is (inner), which keeps only its first value.
	Parenthesized struct {
		isExpression
		Inner Expression
	}
	// Unary is not, - or # with its operand.
	Unary struct {
		isExpression
		Operator string
		Operand  Expression
		Line     int
	}
	// Binary is two operands with an operator between.
	Binary struct {
		isExpression
		Operator    string
		Left, Right Expression
		Line        int
	}
	// Table is a table constructor.
	Table struct {
		isExpression
		Fields []Field
	}
	// Function is a function's definition.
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

type (
	// Declare is local names = values.
	Declare struct {
		isStatement
		Count  int
		Values []Expression
	}
	// Assign is targets = values.
	Assign struct {
		isStatement
		Targets, Values []Expression
		Line            int
	}
	// Evaluate is a call whose results are dropped.
	Evaluate struct {
		isStatement
		Call *Call
	}
	// Do is do body end.
	Do struct {
		isStatement
		Body *Block
	}
	// If is an if with its elseif and else arms.
	If struct {
		isStatement
		Branches []Branch
	}
	// While is while condition do body end.
	While struct {
		isStatement
		Condition Expression
		Body      *Block
	}
	// Repeat is repeat body until condition.
	Repeat struct {
		isStatement
		Body  *Block
		Until Expression
	}
	// NumericFor is for i = start, limit, step do body end.
	NumericFor struct {
		isStatement
		Bounds []Expression // start, limit and step
		Body   *Block
		Line   int
	}
	// GenericFor is for names in values do body end.
	GenericFor struct {
		isStatement
		Count  int
		Values []Expression
		Body   *Block
		Line   int
	}
	// Return is return values.
	Return struct {
		isStatement
		Values []Expression
	}
	// Break is break.
	Break struct{ isStatement }
)

// A Branch is one arm of an [If]. The else arm has no Condition.
type Branch struct {
	Condition Expression
	Body      *Block
}
