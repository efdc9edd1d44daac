//! Puts a `KEY=VALUE` setting into the tree.

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::wording::unknown;
use super::{Node, name_of};

type Step<'a> = Spanned<DeString<'a>>;

/// Follows the first `depth` keys of `setting` down from `node`, and stores what is left there.
pub(super) fn apply<'a>(
    node: &mut Node<'a>,
    setting: Node<'a>,
    depth: usize,
) -> Result<(), Spanned<String>> {
    if depth == 0 {
        *node = setting;
    } else if let DeValue::Table(table) = setting.into_inner() {
        for (step, rest) in table {
            let child = child(node, &step).map_err(|message| Spanned::new(step.span(), message))?;
            apply(child, rest, depth - 1)?;
        }
    }
    Ok(())
}

/// An item of a list goes by its name, or else by its position.
fn child<'a, 'n>(node: &'n mut Node<'a>, step: &Step<'a>) -> Result<&'n mut Node<'a>, String> {
    let name: &str = step.get_ref();
    match node.get_mut() {
        DeValue::Table(table) => Ok(table
            .entry(step.clone())
            .or_insert(Spanned::new(step.span(), DeValue::Table(DeTable::new())))),
        DeValue::Array(items) => {
            let named = items.iter().position(|item| name_of(item) == Some(name));
            let index = named.or(name.parse().ok().filter(|&index| index < items.len()));
            let index =
                index.ok_or_else(|| unknown("name", name, items.iter().filter_map(name_of)))?;
            Ok(&mut items.as_mut()[index])
        }
        other => Err(format!(
            "a value of type {} has no key `{name}`",
            other.type_str()
        )),
    }
}
