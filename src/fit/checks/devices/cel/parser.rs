//! Tokens as a tree.

use std::ops::Range;

use super::Value;
use super::lexer::{Token, tokens};
use crate::cluster::Str;

/// The API server's own limit.
const LONGEST: usize = 10 * 1024;
/// Bounds the recursion of whatever walks a tree.
const DEEPEST: usize = 64;
/// The loosest first. `||` and `&&` take any number of operands.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

#[derive(Clone, Debug)]
pub struct Expression {
    pub form: Form,
    /// Its place in the text.
    pub span: Range<usize>,
    depth: usize,
}

#[derive(Clone, Debug)]
pub enum Form {
    Literal(Value),
    Name(Str),
    /// A function, or a method with its target first. Operators go by their sign, and the rest of
    /// the syntax by `[]` and `[?]` for a field or an index, `?:`, `[…]` and `{…}`.
    Call(Str, Vec<Expression>),
}

/// `None` for text that podfit cannot read.
pub fn parse(text: &str) -> Option<Expression> {
    let tokens = tokens(Some(text).filter(|text| text.len() <= LONGEST)?)?;
    let mut parser = Parser { rest: &tokens, end: 0, nesting: 0 };
    parser.expression().filter(|_| parser.rest.is_empty())
}

impl Expression {
    /// The operands, if it is a call of this name.
    pub fn operands_of(&self, wanted: &str) -> Option<&[Self]> {
        match &self.form {
            Form::Call(name, operands) if name == wanted => Some(operands),
            _ => None,
        }
    }

    pub fn name(&self) -> Option<&Str> {
        if let Form::Name(name) = &self.form { Some(name) } else { None }
    }
}

struct Parser<'a> {
    rest: &'a [(Token<'a>, Range<usize>)],
    /// Of the last token that was taken.
    end: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<(&'a Token<'a>, Range<usize>)> {
        let (token, span) = self.rest.split_off_first()?;
        self.end = span.end;
        Some((token, span.clone()))
    }

    fn take(&mut self, signs: &[&str]) -> Option<&'a str> {
        match self.rest.first()? {
            (Token::Sign(sign), _) if signs.contains(sign) => self.next().map(|_| *sign),
            _ => None,
        }
    }

    fn start(&self) -> usize {
        self.rest.first().map_or(self.end, |(_, span)| span.start)
    }

    fn call(&self, start: usize, name: &str, operands: Vec<Expression>) -> Option<Expression> {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        (depth <= DEEPEST).then(|| Expression {
            form: Form::Call(name.into(), operands),
            span: start..self.end,
            depth,
        })
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Option<Expression>) -> Option<Expression> {
        self.nesting += 1;
        let parsed = if self.nesting > DEEPEST { None } else { parse(self) };
        self.nesting -= 1;
        parsed
    }

    fn expression(&mut self) -> Option<Expression> {
        let (start, test) = (self.start(), self.binary(0)?);
        if self.take(&["?"]).is_none() {
            return Some(test);
        }
        let then = self.nested(Self::expression)?;
        self.take(&[":"])?;
        let otherwise = self.nested(Self::expression)?;
        self.call(start, "?:", vec![test, then, otherwise])
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(signs) = OPERATORS.get(level) else { return self.unary() };
        let (start, mut left) = (self.start(), self.binary(level + 1)?);
        while let Some(sign) = self.take(signs) {
            let mut operands = vec![left, self.binary(level + 1)?];
            while level < 2 && self.take(signs).is_some() {
                operands.push(self.binary(level + 1)?);
            }
            left = self.call(start, sign, operands)?;
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Expression> {
        let start = self.start();
        if let Some(sign) = self.take(&["!", "-"]) {
            let operand = self.nested(Self::unary)?;
            return self.call(start, sign, vec![operand]);
        }
        let mut target = self.primary()?;
        while let Some(sign) = self.take(&[".", "["]) {
            let index = if self.take(&["?"]).is_some() { "[?]" } else { "[]" };
            target = if sign == "[" {
                let key = self.nested(Self::expression)?;
                self.take(&["]"])?;
                self.call(start, index, vec![target, key])?
            } else {
                self.member(start, target, index)?
            };
        }
        Some(target)
    }

    fn member(&mut self, start: usize, target: Expression, index: &str) -> Option<Expression> {
        let (Token::Name(name), span) = self.next()? else { return None };
        if self.take(&["("]).is_none() {
            let key = Expression { form: Form::Literal(Value::Text((*name).into())), span, depth: 0 };
            return self.call(start, index, vec![target, key]);
        }
        let mut operands = self.until(")", &[","])?;
        match target.name().filter(|space| ["cel", "optional", "sets"].contains(&space.as_str())) {
            Some(space) => self.call(start, &format!("{space}.{name}"), operands),
            None => {
                operands.insert(0, target);
                self.call(start, name, operands)
            }
        }
    }

    fn primary(&mut self) -> Option<Expression> {
        let (token, span) = self.next()?;
        let (name, operands) = match token {
            Token::Literal(value) => {
                return Some(Expression { form: Form::Literal(value.clone()), span, depth: 0 });
            }
            Token::Name(name) if self.take(&["("]).is_some() => (*name, self.until(")", &[","])?),
            Token::Name(name) => {
                return Some(Expression { form: Form::Name((*name).into()), span, depth: 0 });
            }
            Token::Sign("(") => {
                let inner = self.nested(Self::expression)?;
                return self.take(&[")"]).map(|_| Expression { span: span.start..self.end, ..inner });
            }
            Token::Sign("[") => ("[…]", self.until("]", &[","])?),
            Token::Sign("{") => ("{…}", self.until("}", &[":", ","])?),
            Token::Sign(_) => return None,
        };
        self.call(span.start, name, operands)
    }

    /// Expressions with the separators in turn between them.
    fn until(&mut self, closing: &str, separators: &[&str]) -> Option<Vec<Expression>> {
        let mut items = Vec::new();
        for separator in separators.iter().cycle() {
            if self.take(&[closing]).is_some() {
                break;
            }
            items.push(self.nested(Self::expression)?);
            if self.take(&[separator]).is_none() {
                self.take(&[closing])?;
                break;
            }
        }
        items.len().is_multiple_of(separators.len()).then_some(items)
    }
}
