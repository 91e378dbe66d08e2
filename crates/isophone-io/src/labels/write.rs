//! TextGrids as Praat writes them.

use std::fmt::Write;

use super::trigraphs::stored;
use super::{Annotation, Interval};

/// The long text form. Gaps are filled with empty intervals, overlaps are removed, and nothing reaches past
/// `annotation.end` (or, if that is 0, the last label), as Praat requires.
pub fn textgrid_text(annotation: &Annotation) -> String {
    let last = annotation.tiers.iter().flat_map(|tier| &tier.intervals).map(|interval| interval.end);
    let end = if annotation.end > 0.0 { annotation.end } else { last.fold(1e-3, f64::max) };
    let mut text = String::new();
    write_grid(&mut text, annotation, end).expect("writing to memory cannot fail");
    text
}

fn write_grid(text: &mut String, annotation: &Annotation, end: f64) -> std::fmt::Result {
    let quoted = |label: &str| format!("\"{}\"", stored(label).replace('"', "\"\""));
    writeln!(text, "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0 \nxmax = {end} ")?;
    writeln!(text, "tiers? <exists> \nsize = {} \nitem []: ", annotation.tiers.len())?;
    for (index, tier) in annotation.tiers.iter().enumerate() {
        let class = if tier.points { "TextTier" } else { "IntervalTier" };
        writeln!(text, "    item [{}]:\n        class = \"{class}\" ", index + 1)?;
        writeln!(text, "        name = {} \n        xmin = 0 \n        xmax = {end} ", quoted(&tier.name))?;
        if tier.points {
            writeln!(text, "        points: size = {} ", tier.intervals.len())?;
            for (index, point) in tier.intervals.iter().enumerate() {
                writeln!(text, "        points [{}]:\n            number = {} ", index + 1, point.start)?;
                writeln!(text, "            mark = {} ", quoted(&point.label))?;
            }
            continue;
        }
        let intervals = contiguous(&tier.intervals, end);
        writeln!(text, "        intervals: size = {} ", intervals.len())?;
        for (index, (start, end, label)) in intervals.into_iter().enumerate() {
            writeln!(text, "        intervals [{}]:\n            xmin = {start} ", index + 1)?;
            writeln!(text, "            xmax = {end} \n            text = {} ", quoted(label))?;
        }
    }
    Ok(())
}

fn contiguous(intervals: &[Interval], end: f64) -> Vec<(f64, f64, &str)> {
    // Frame arithmetic leaves times such as 0.30000000000000004, and slivers between them.
    let tidy = |time: f64| if time >= end - 1e-9 { end } else { (time * 1e9).round() / 1e9 };
    let mut sorted: Vec<&Interval> = intervals.iter().collect();
    sorted.sort_by(|a, b| a.start.total_cmp(&b.start));
    let (mut filled, mut reached) = (Vec::new(), 0.0);
    for interval in sorted {
        let (start, stop) = (tidy(interval.start).max(reached), tidy(interval.end));
        if stop > start {
            if start > reached {
                filled.push((reached, start, ""));
            }
            filled.push((start + 0.0, stop, interval.label.as_str()));
            reached = stop;
        }
    }
    if reached < end {
        filled.push((reached, end, ""));
    }
    filled
}
