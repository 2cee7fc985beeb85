//! The report as Markdown.

use crate::escape::markdown;
use crate::format::{Grid, GridColumn};
use crate::{Report, digest};

fn table(grid: &Grid) -> String {
    let line = |cell: &dyn Fn(&GridColumn) -> String| {
        format!("| {} |\n", grid.columns.iter().map(cell).collect::<Vec<_>>().join(" | "))
    };
    let mut text = format!("\n## {}\n\n", markdown(&grid.title));
    text += &line(&|column| markdown(&column.heading));
    text += &line(&|column| if column.numeric { "---:" } else { "---" }.into());
    text.extend((0..grid.rows()).map(|row| line(&|column| markdown(&column.cells[row]))));
    if !grid.caption.is_empty() {
        text += &format!("\n{}\n", markdown(&grid.caption));
    }
    text
}

impl Report<'_> {
    /// The report as Markdown, with GitHub's tables.
    pub fn to_markdown(&self) -> String {
        let analysis = &*self.analysis;
        let mut text = format!(
            "# {}\n\n{}\n\n{}\n",
            markdown(&self.title()),
            markdown(&self.scope()),
            markdown(&analysis.verdict.to_string())
        );
        text += &table(&digest::headline(analysis));
        if analysis.all_notes().next().is_some() {
            text += "\n## Notes\n\n";
        }
        text.extend(analysis.all_notes().map(|note| format!("- {}\n", markdown(&note.message))));
        text.extend(digest::details(analysis).iter().map(table));
        text
    }
}
