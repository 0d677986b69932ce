//! A flat syntax tree, built from the parser's steps. Comments and white space are left out.

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, Input, LexedStr, Step, TopEntryPoint};

use super::macro_arguments;
use crate::ir::{LineIndex, Span};
use crate::lang::Refusal;
use crate::lang::conflicts::resolve_conflicts;

const MAX_BRACKETS: usize = 1_000;
/// A chain of operators or calls is as deep as it is long.
const MAX_DEPTH: usize = 10_000;
/// The parser recurses, and a run such as `!!!!x` deepens it with every token.
const STACK_BYTES_PER_TOKEN: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub kind: SyntaxKind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub kind: SyntaxKind,
    pub span: Span,
    /// How many of the nodes after it are inside it.
    pub descendants: u32,
}

#[derive(Default)]
pub(super) struct Parsed {
    pub nodes: Vec<Stored>,
    /// Where the first syntax error is, and what.
    pub error: Option<(u32, String)>,
    is_too_deep: bool,
}

/// A node, followed by its descendants.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(&'a [Stored]);

pub(super) fn parse(text: &str) -> Result<(Vec<Stored>, Option<String>), Refusal> {
    let mut parsed = parse_as(text, Edition::Edition2021)?;
    let Some((at, problem)) = parsed.error.take() else { return Ok((parsed.nodes, None)) };
    // In the first edition, `try`, `async` and `dyn` are ordinary names.
    let older = parse_as(text, Edition::Edition2015)?;
    if older.error.is_none() {
        return Ok((older.nodes, None));
    }
    let resolved =
        resolve_conflicts(text, |both| parse_as(both, Edition::Edition2021).is_ok_and(|it| it.error.is_none()));
    if resolved != text {
        parsed = parse_as(&resolved, Edition::Edition2021)?;
    }
    Ok((parsed.nodes, Some(format!("syntax error on line {}: {problem}", LineIndex::new(text).line(at)))))
}

fn parse_as(text: &str, edition: Edition) -> Result<Parsed, Refusal> {
    let lexed = LexedStr::new(edition, text);
    let tokens = tokens(&lexed);
    let mut depth = 0usize;
    for token in &tokens {
        depth = depth.saturating_add_signed(bracket_step(token.kind));
        if depth > MAX_BRACKETS {
            return Err(Refusal(format!("brackets nest more than {MAX_BRACKETS} deep")));
        }
    }
    let stack = (1 << 20) + tokens.len().min(1 << 19) * STACK_BYTES_PER_TOKEN;
    let mut parsed = stacker::maybe_grow(stack, stack, || match depth {
        0 => build(&tokens, &TopEntryPoint::SourceFile, edition, 0),
        _ => build_item_by_item(text, &tokens, edition),
    });
    if parsed.is_too_deep {
        return Err(Refusal(format!("its syntax nests more than {MAX_DEPTH} deep")));
    }
    let unreadable = lexed.errors().next().map(|(at, problem)| (lexed.text_start(at) as u32, problem.to_owned()));
    parsed.error = unreadable.or(parsed.error);
    Ok(parsed)
}

/// A bracket that is never closed would swallow the rest of the file, so each item at the left margin is read alone.
fn build_item_by_item(text: &str, tokens: &[Token<'_>], edition: Edition) -> Parsed {
    let goes_on = |before: &Token<'_>, token: &Token<'_>| {
        let starts_item = matches!(
            token.kind,
            POUND | PUB_KW | FN_KW | ASYNC_KW | UNSAFE_KW | IMPL_KW | TRAIT_KW | STRUCT_KW | ENUM_KW | TYPE_KW
        ) || matches!(token.kind, CONST_KW | STATIC_KW | MOD_KW | USE_KW);
        !starts_item || before.kind == R_BRACK || !text[..token.span.start as usize].ends_with(['\n', '\r'])
    };
    let root = Stored { kind: SOURCE_FILE, span: Span::new(0, text.len() as u32), descendants: 0 };
    let mut whole = Parsed { nodes: vec![root], ..Parsed::default() };
    for item in tokens.chunk_by(goes_on) {
        let parsed = build(item, &TopEntryPoint::SourceFile, edition, 0);
        whole.nodes.extend(parsed.nodes.into_iter().skip(1));
        whole.error = whole.error.or(parsed.error);
        whole.is_too_deep |= parsed.is_too_deep;
    }
    whole.nodes[0].descendants = whole.nodes.len() as u32 - 1;
    whole
}

pub(super) fn bracket_step(kind: SyntaxKind) -> isize {
    match kind {
        L_PAREN | L_BRACK | L_CURLY => 1,
        R_PAREN | R_BRACK | R_CURLY => -1,
        _ => 0,
    }
}

fn tokens<'a>(lexed: &'a LexedStr<'a>) -> Vec<Token<'a>> {
    let mut tokens: Vec<Token<'a>> = Vec::with_capacity(lexed.len());
    for index in (0..lexed.len()).filter(|&index| !lexed.kind(index).is_trivia()) {
        let (kind, text, mut start) = (lexed.kind(index), lexed.text(index), lexed.text_start(index) as u32);
        let is_field =
            kind == FLOAT_NUMBER && matches!(&*tokens, [.., before, dot] if dot.kind == DOT && before.kind != DOT);
        // In `pair.0.1` the lexer sees a fraction.
        let parts = match text.split_once('.').filter(|_| is_field) {
            Some((first, second)) => [(INT_NUMBER, first), (DOT, "."), (INT_NUMBER, second)],
            None => [(kind, text), (kind, ""), (kind, "")],
        };
        for (kind, text) in parts.into_iter().filter(|(_, text)| !text.is_empty()) {
            tokens.push(Token { kind, text, span: Span::new(start, start + text.len() as u32) });
            start += text.len() as u32;
        }
    }
    tokens
}

fn input(tokens: &[Token<'_>], edition: Edition) -> Input {
    let mut input = Input::with_capacity(tokens.len());
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            IDENT => {
                input.push_ident(SyntaxKind::from_contextual_keyword(token.text, edition).unwrap_or(IDENT), edition)
            }
            kind => input.push(kind, edition),
        }
        let is_made_up = token.text.is_empty();
        if tokens
            .get(index + 1)
            .is_some_and(|next| next.span.start == token.span.end && next.text.is_empty() == is_made_up)
        {
            input.was_joint();
        }
    }
    input
}

/// `macro_depth` counts the macro calls that the tokens are inside.
pub(super) fn build(tokens: &[Token<'_>], entry: &TopEntryPoint, edition: Edition, macro_depth: usize) -> Parsed {
    let output = entry.parse(&input(tokens, edition));
    let mut parsed = Parsed::default();
    // Each open node, with its first token.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut next = 0;
    let start_of =
        |index: usize| tokens.get(index).map_or(tokens.last().map_or(0, |it| it.span.end), |it| it.span.start);
    let extent = |from: usize, to: usize| match tokens.get(from..to).and_then(<[_]>::last) {
        Some(last) => Span::new(start_of(from), last.span.end.max(start_of(from))),
        None => Span::new(start_of(from), start_of(from)),
    };
    for step in output.iter() {
        match step {
            Step::Token { kind, n_input_tokens } => {
                let end = next + usize::from(n_input_tokens);
                parsed.nodes.push(Stored { kind, span: extent(next, end), descendants: 0 });
                next = end;
            }
            // Only broken code has a fraction left where a field belongs.
            Step::FloatSplit { .. } => next += 1,
            Step::Enter { kind } => {
                open.push((parsed.nodes.len(), next));
                parsed.nodes.push(Stored { kind, span: Span::default(), descendants: 0 });
                parsed.is_too_deep |= open.len() > MAX_DEPTH;
            }
            Step::Exit => {
                let Some((index, first)) = open.pop() else { continue };
                let parent = open.last().map(|&(parent, _)| parsed.nodes[parent].kind);
                if parsed.nodes[index].kind == TOKEN_TREE && matches!(parent, Some(MACRO_CALL | MACRO_RULES)) {
                    parsed.nodes.truncate(index + 1);
                    let name = first.checked_sub(2).map_or("", |name| tokens[name].text);
                    let inside = tokens.get(first..next).unwrap_or_default();
                    parsed.nodes.extend(match parent {
                        Some(MACRO_CALL) => macro_arguments::parse(name, inside, edition, macro_depth + 1),
                        _ => macro_arguments::parse_rules(inside, edition, macro_depth + 1),
                    });
                }
                let descendants = (parsed.nodes.len() - index - 1) as u32;
                parsed.nodes[index] = Stored { span: extent(first, next), descendants, ..parsed.nodes[index] };
            }
            Step::Error { msg } => _ = parsed.error.get_or_insert_with(|| (start_of(next), msg.to_owned())),
        }
    }
    while let Some((index, first)) = open.pop() {
        let descendants = (parsed.nodes.len() - index - 1) as u32;
        parsed.nodes[index] = Stored { span: extent(first, next), descendants, ..parsed.nodes[index] };
    }
    parsed
}

impl Parsed {
    pub(super) fn into_sound(self) -> Option<Vec<Stored>> {
        (self.error.is_none() && !self.is_too_deep && self.nodes.iter().all(|it| it.kind != ERROR))
            .then_some(self.nodes)
    }
}

impl<'a> Node<'a> {
    pub(super) fn first_of(nodes: &'a [Stored]) -> Option<Self> {
        nodes.get(..=nodes.first()?.descendants as usize).map(Self)
    }

    pub(super) fn kind(self) -> SyntaxKind {
        self.0[0].kind
    }

    pub(super) fn span(self) -> Span {
        self.0[0].span
    }

    /// Tokens too.
    pub(super) fn children(self) -> impl Iterator<Item = Self> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || Self::first_of(rest).inspect(|child| rest = &rest[child.0.len()..]))
    }

    pub(super) fn descendants(self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).filter_map(move |index| Self::first_of(&self.0[index..]))
    }

    pub(super) fn all(self, kind: SyntaxKind) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.kind() == kind)
    }

    pub(super) fn child(self, kind: SyntaxKind) -> Option<Self> {
        self.all(kind).next()
    }

    pub(super) fn has(self, kind: SyntaxKind) -> bool {
        self.child(kind).is_some()
    }

    /// The children of one kind of its child of another.
    pub(super) fn listed(self, list: SyntaxKind, item: SyntaxKind) -> impl Iterator<Item = Self> + Clone {
        self.child(list).into_iter().flat_map(move |list| list.all(item))
    }

    pub(super) fn expressions(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|child| child.is_expression())
    }

    pub(super) fn expression(self) -> Option<Self> {
        self.expressions().next()
    }

    pub(super) fn types(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|child| child.is_type())
    }

    pub(super) fn ty(self) -> Option<Self> {
        self.types().next()
    }

    pub(super) fn patterns(self) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(|child| child.is_pattern())
    }

    #[rustfmt::skip]
    pub(super) fn is_expression(self) -> bool {
        matches!(
            self.kind(),
            ARRAY_EXPR | ASM_EXPR | AWAIT_EXPR | BECOME_EXPR | BIN_EXPR | BLOCK_EXPR | BREAK_EXPR | CALL_EXPR
                | CAST_EXPR | CLOSURE_EXPR | CONTINUE_EXPR | FIELD_EXPR | FOR_EXPR | FORMAT_ARGS_EXPR | IF_EXPR
                | INDEX_EXPR | LET_EXPR | LITERAL | LOOP_EXPR | MACRO_EXPR | MATCH_EXPR | METHOD_CALL_EXPR
                | OFFSET_OF_EXPR | PAREN_EXPR | PATH_EXPR | PREFIX_EXPR | RANGE_EXPR | RECORD_EXPR | REF_EXPR
                | RETURN_EXPR | TRY_EXPR | TUPLE_EXPR | UNDERSCORE_EXPR | WHILE_EXPR | YEET_EXPR | YIELD_EXPR
        )
    }

    #[rustfmt::skip]
    fn is_type(self) -> bool {
        matches!(
            self.kind(),
            ARRAY_TYPE | DYN_TRAIT_TYPE | FN_PTR_TYPE | FOR_TYPE | IMPL_TRAIT_TYPE | INFER_TYPE | MACRO_TYPE
                | NEVER_TYPE | PAREN_TYPE | PATH_TYPE | PTR_TYPE | REF_TYPE | SLICE_TYPE | TUPLE_TYPE
        )
    }

    #[rustfmt::skip]
    fn is_pattern(self) -> bool {
        matches!(
            self.kind(),
            BOX_PAT | CONST_BLOCK_PAT | DEREF_PAT | IDENT_PAT | LITERAL_PAT | MACRO_PAT | OR_PAT | PAREN_PAT
                | PATH_PAT | RANGE_PAT | RECORD_PAT | REF_PAT | REST_PAT | SLICE_PAT | TUPLE_PAT | TUPLE_STRUCT_PAT
                | WILDCARD_PAT
        )
    }
}
