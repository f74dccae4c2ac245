//! What a document is made of. All its text is plain: each renderer escapes it as it must.

/// A heading with nothing under it is not shown, so a section can be laid out before it is known
/// to have content.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    Title(String),
    Heading(String),
    Paragraph(Line),
    List(Vec<Item>),
    Table(Table),
    /// Somebody else's message, word for word.
    Quote(String),
    /// Never wrapped, so that it can be copied.
    Code {
        language: &'static str,
        text: String,
    },
    Tree(Vec<Branch>),
    /// Too long for a terminal: only Markdown shows it.
    Details(Document),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Plain,
    Strong,
    Muted,
    Good,
    Bad,
    Unknown,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub marker: Marker,
    pub line: Line,
    pub below: Document,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Marker {
    /// A bullet only where the format needs one.
    None,
    Bullet,
    Number(usize),
    /// A word, in a column of its own.
    Label(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub columns: Vec<(&'static str, Align)>,
    pub rows: Vec<Vec<String>>,
    /// Its cells explain themselves, so the titles appear only where the format needs them.
    pub hides_titles: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The drawing and any label. Wrapped text continues under its end.
    pub lead: String,
    pub line: Line,
}

impl Tone {
    pub fn line(self, text: impl Into<String>) -> Line {
        Line { tone: self, text: text.into() }
    }

    /// `None` is unknown.
    pub fn of_verdict(passes: Option<bool>) -> Self {
        passes.map_or(Self::Unknown, |passes| if passes { Self::Good } else { Self::Bad })
    }

    /// What stands before a line, so that a verdict does not rest on colour.
    pub fn mark(self) -> &'static str {
        match self {
            Self::Plain | Self::Strong | Self::Muted => "",
            Self::Good => "✓ ",
            Self::Bad => "✗ ",
            Self::Unknown => "? ",
            Self::Warning => "! ",
        }
    }
}

impl<T: Into<String>> From<T> for Line {
    fn from(text: T) -> Self {
        Tone::Plain.line(text)
    }
}
