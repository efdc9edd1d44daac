use super::Reader;
use crate::error::Result;
use crate::read::builder::Tally;
use crate::read::cell::Cell;
use crate::read::cursor::{Encoding, Scalar};

/// The element before this one: an element in several groups is written once for each.
#[derive(Default)]
struct Previous {
    element: Option<(Cell, [u32; Cell::MAX_NODES])>,
    physical: i64,
    start: Tally,
}

impl Reader<'_> {
    pub(super) fn nodes_v2(&mut self) -> Result<()> {
        for _ in 0..self.cursor.text_count("nodes", 8)? {
            self.node_tag()?;
            self.builder
                .mesh
                .positions
                .push(self.cursor.point(Scalar::F64)?);
        }
        Ok(())
    }

    pub(super) fn elements_v2(&mut self) -> Result<()> {
        let mut left = self.cursor.text_count("elements", 8)?;
        let mut previous = Previous::default();
        while left > 0 {
            if self.cursor.encoding == Encoding::Text {
                let (tag, cell) = (self.int("an element tag")?, self.cell_type()?);
                let labels = self.cursor.count(Scalar::I32, "tags", 2)?;
                self.element_v2(cell, tag, labels, &mut previous)?;
                left -= 1;
                continue;
            }
            let cell = self.cell_type()?;
            let count = self.cursor.count(Scalar::I32, "elements", 8)?;
            left = left.checked_sub(count).ok_or_else(|| {
                self.cursor
                    .error("this block holds more elements than the section promises")
            })?;
            let labels = self.cursor.count(Scalar::I32, "tags", 4)?;
            for _ in 0..count {
                let tag = self.int("an element tag")?;
                self.element_v2(cell, tag, labels, &mut previous)?;
            }
        }
        Ok(())
    }

    /// Reads an element's labels, of which the first is its physical group, and its nodes.
    fn element_v2(
        &mut self,
        cell: Cell,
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
        let nodes = self.cell_nodes(cell, tag)?;
        if physical == previous.physical || previous.element != Some((cell, nodes)) {
            previous.start = self.builder.tally();
            self.add_element(cell, tag, &nodes);
        }
        (previous.element, previous.physical) = (Some((cell, nodes)), physical);
        let (key, end) = ((cell.dimension(), physical), self.builder.tally());
        match self.runs.last_mut() {
            _ if physical == 0 => {}
            Some((last, run)) if *last == key && run.end == previous.start => run.end = end,
            _ => self.runs.push((key, previous.start..end)),
        }
        Ok(())
    }
}
