//! Every public signature of a crate, one to a line, read from its rustdoc pages.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

/// Whether a type has these follows from its fields, and users rely on it.
const AUTO_TRAITS: [&str; 2] = ["Send for", "Sync for"];

/// What lies between each `open` and the next `close`.
fn between<'a>(html: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    (html.split(open).skip(1)).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

/// The text of `html`, on one line.
fn text(html: &str) -> String {
    let html = html
        .replace("<div", " <div")
        .replace("</code></div>", " ")
        .replace('ⓘ', "");
    let pieces = html
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let words = pieces
        .collect::<String>()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let replacements = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&#39;", "'"),
        ("&amp;", "&"),
        ("( ", "("),
        (", )", ")"),
    ];
    (replacements.iter()).fold(words, |text, (from, to)| text.replace(from, to))
}

/// The declaration of a page's item, its members, and the traits that it implements.
fn signatures(page: &str) -> Vec<String> {
    let before = |marks: &[&str]| {
        let ends = marks
            .iter()
            .filter_map(|mark| page.find(&format!("<h2 id=\"{mark}")));
        &page[..ends.min().unwrap_or(page.len())]
    };
    let declaration = between(page, "item-decl\">", "</pre>").take(1).map(text);
    let mut lines: Vec<_> = declaration
        .filter_map(|whole| Some(whole.split('{').next()?.trim_end().to_owned()))
        .collect();
    let own = before(&[
        "deref-methods",
        "trait-impl",
        "synthetic-impl",
        "foreign-impls",
        "implementors",
    ]);
    for section in between(own, "<section id=\"", "</section>") {
        let header = between(section, "code-header\">", "</h").map(text);
        let mark = if section.starts_with("tymethod") {
            "required "
        } else {
            ""
        };
        lines.extend(header.map(|header| format!("{mark}{header}")));
    }
    let fields = between(own, "<span id=\"", "</code></span>")
        .filter(|span| span.starts_with("structfield.") || span.starts_with("variant."));
    lines.extend(fields.filter_map(|field| Some(text(field.split_once("<code>")?.1))));

    let explicit = before(&["synthetic-impl", "foreign-impls", "implementors"]);
    let implementations = |html| between(html, "<h3 class=\"code-header\">", "</h3>").map(text);
    lines.extend(
        implementations(&explicit[own.len()..]).filter(|line| !line.contains("Structural")),
    );
    let automatic = between(page, "<h2 id=\"synthetic-impl", "<h2").flat_map(implementations);
    lines.extend(automatic.filter_map(|line| {
        let name = AUTO_TRAITS
            .iter()
            .find(|name| line.contains(&format!(" {name}")))?;
        Some(format!("impl {name} Self"))
    }));
    lines
}

/// The lines of `package`, re-exported items included. Links are no guide to where one is from:
/// they depend on the order in which the crates were documented.
pub(crate) fn lines(package: &str, rustdoc: &Path) -> Result<BTreeSet<String>> {
    let name = package.replace('-', "_");
    let read = |file: &str| {
        let path = rustdoc.join(&name).join(file);
        fs::read_to_string(&path).with_context(|| path.display().to_string())
    };
    let mut lines = BTreeSet::new();
    let index = read("index.html")?;
    let exports = between(&index, "<dt", "</dt>").map(|entry| text(&format!("<{entry}")));
    lines.extend(exports.filter(|entry| entry.starts_with("pub use")));
    for list in between(&read("all.html")?, "all-items\">", "</ul>") {
        for link in between(list, "<a href=\"", "</a>") {
            let (file, item) = link.split_once("\">").context("a link has a text")?;
            let signatures = signatures(&read(file)?);
            lines.extend(signatures.iter().map(|line| format!("{item}: {line}")));
        }
    }
    Ok(lines)
}
