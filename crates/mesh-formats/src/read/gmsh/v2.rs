//! Versions 1 and 2, in which each element names its group.

use super::Reader;
use super::types::ElementType;
use crate::error::Result;
use crate::read::builder::Tally;
use crate::read::cell::Cell;
use crate::read::cursor::{Encoding, Scalar};

/// The element before this one: an element in several groups is written once for each.
#[derive(Default)]
struct Previous {
    element: Option<(ElementType, [u32; Cell::MAX_NODES])>,
    physical: i64,
    start: Tally,
}

impl Reader<'_> {
    pub(super) fn nodes_v2(&mut self, parametric: bool) -> Result<()> {
        for _ in 0..self.cursor.text_count("nodes", 8)? {
            self.node_tag()?;
            self.position(0)?;
            if parametric {
                let dimension = self.int("a dimension")?;
                self.int("an entity tag")?;
                // Only nodes on curves and surfaces have any.
                self.skip_parameters(dimension % 3)?;
            }
        }
        Ok(())
    }

    pub(super) fn elements_v1(&mut self) -> Result<()> {
        let mut previous = Previous::default();
        for _ in 0..self.cursor.text_count("elements", 8)? {
            let (tag, kind) = (self.int("an element tag")?, self.element_type()?);
            let physical = self.int("a physical tag")?;
            self.int("an entity tag")?;
            let (found, nodes) = (self.int("the number of nodes")?, kind.nodes);
            if found != nodes as i64 {
                let cause = format!("element {tag} must have {nodes} nodes, found {found}");
                return Err(self.cursor.error(cause));
            }
            self.element_in(physical, kind, tag, &mut previous)?;
        }
        Ok(())
    }

    pub(super) fn elements_v2(&mut self) -> Result<()> {
        let mut left = self.cursor.text_count("elements", 8)?;
        let mut previous = Previous::default();
        while left > 0 {
            if self.cursor.encoding == Encoding::Text {
                let (tag, kind) = (self.int("an element tag")?, self.element_type()?);
                let labels = self.cursor.count(Scalar::I32, "tags", 2)?;
                self.element_v2(kind, tag, labels, &mut previous)?;
                left -= 1;
                continue;
            }
            let kind = self.element_type()?;
            let count = self.cursor.count(Scalar::I32, "elements", 8)?;
            left = left.checked_sub(count).ok_or_else(|| {
                self.cursor
                    .error("this block holds more elements than the section promises")
            })?;
            let labels = self.cursor.count(Scalar::I32, "tags", 4)?;
            for _ in 0..count {
                let tag = self.int("an element tag")?;
                self.element_v2(kind, tag, labels, &mut previous)?;
            }
        }
        Ok(())
    }

    /// Reads an element's labels, of which the first is its physical group, and its nodes.
    fn element_v2(
        &mut self,
        kind: ElementType,
        tag: i64,
        labels: usize,
        previous: &mut Previous,
    ) -> Result<()> {
        let physical = if labels > 0 {
            self.int("a physical tag")?
        } else {
            0
        };
        for _ in 1..labels {
            self.int("a tag")?;
        }
        self.element_in(physical, kind, tag, previous)
    }

    fn element_in(
        &mut self,
        physical: i64,
        kind: ElementType,
        tag: i64,
        previous: &mut Previous,
    ) -> Result<()> {
        let nodes = self.element_nodes(kind, tag)?;
        if physical == previous.physical || previous.element != Some((kind, nodes)) {
            previous.start = self.builder.tally();
            self.add_element(kind, tag, &nodes);
        }
        (previous.element, previous.physical) = (Some((kind, nodes)), physical);
        let (key, end) = ((kind.cell.dimension(), physical), self.builder.tally());
        match self.runs.last_mut() {
            _ if physical == 0 => {}
            Some((last, run)) if *last == key && run.end == previous.start => run.end = end,
            _ => self.runs.push((key, previous.start..end)),
        }
        Ok(())
    }
}
