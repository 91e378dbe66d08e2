//! ELAN's `.eaf`.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::{Annotation, Interval, Tier, malformed};
use crate::Result;

pub(super) fn parse(text: &str) -> Result<Annotation> {
    let broken =
        |detail: &str| malformed(format!("the ELAN file is damaged ({detail}); save it again from ELAN"));
    let document = Document::parse(text.trim_start()).map_err(|cause| broken(&cause.to_string()))?;
    if !document.root_element().has_tag_name("ANNOTATION_DOCUMENT") {
        return Err(broken("it has no ANNOTATION_DOCUMENT"));
    }
    let mut slots: HashMap<&str, f64> = elements(document.root(), "TIME_SLOT")
        .filter_map(|slot| {
            Some((
                slot.attribute("TIME_SLOT_ID")?,
                slot.attribute("TIME_VALUE")?.parse::<f64>().ok()? / 1000.0,
            ))
        })
        .collect();

    // A tier may come before the one that it takes its times from, so pass over them until nothing is added.
    let nodes: Vec<Node> = elements(document.root(), "TIER").collect();
    let mut tiers: Vec<Option<Tier>> = vec![None; nodes.len()];
    let mut spans = HashMap::new();
    const DEEPEST_NESTING: usize = 16;
    for _ in 0..DEEPEST_NESTING {
        for (node, tier) in nodes.iter().zip(&mut tiers).filter(|(_, tier)| tier.is_none()) {
            let Some(timed) = aligned(*node, &mut slots).zip(referring(*node, &spans)) else { continue };
            let mut intervals = Vec::new();
            for (annotation, start, end) in timed.0.into_iter().chain(timed.1) {
                spans.extend(annotation.attribute("ANNOTATION_ID").map(|id| (id, (start, end))));
                let value = elements(annotation, "ANNOTATION_VALUE").next().and_then(|value| value.text());
                intervals.push(Interval::new(start, end, value.unwrap_or_default()));
            }
            *tier = Some(Tier::new(node.attribute("TIER_ID").unwrap_or_default(), intervals));
        }
    }
    let tiers =
        tiers.into_iter().collect::<Option<_>>().ok_or_else(|| broken("an annotation has no times"))?;
    Ok(Annotation { tiers, end: 0.0 })
}

type Timed<'a> = Vec<(Node<'a, 'a>, f64, f64)>;

fn elements<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |node| node.has_tag_name(name))
}

/// Annotations with time slots. Slots without a time are spread evenly between their neighbours, as ELAN does.
fn aligned<'a>(tier: Node<'a, 'a>, slots: &mut HashMap<&'a str, f64>) -> Option<Timed<'a>> {
    let ends = |node: Node<'a, 'a>| {
        Some((node, node.attribute("TIME_SLOT_REF1")?, node.attribute("TIME_SLOT_REF2")?))
    };
    let annotations: Vec<_> = elements(tier, "ALIGNABLE_ANNOTATION").map(ends).collect::<Option<_>>()?;
    let mut first = 0;
    for (last, (_, _, slot)) in annotations.iter().enumerate() {
        let Some(&end) = slots.get(slot) else { continue };
        let start = *slots.get(annotations[first].1)?;
        let step = (end - start) / (last + 1 - first) as f64;
        for (index, (_, _, slot)) in annotations[first..last].iter().enumerate() {
            slots.insert(slot, start + step * (index + 1) as f64);
        }
        first = last + 1;
    }
    annotations
        .into_iter()
        .map(|(node, start, end)| Some((node, *slots.get(start)?, *slots.get(end)?)))
        .collect()
}

/// Annotations that share their parent's time equally.
fn referring<'a>(tier: Node<'a, 'a>, spans: &HashMap<&str, (f64, f64)>) -> Option<Timed<'a>> {
    let annotations: Vec<Node> = elements(tier, "REF_ANNOTATION").collect();
    let mut timed = Vec::new();
    for siblings in
        annotations.chunk_by(|a, b| a.attribute("ANNOTATION_REF") == b.attribute("ANNOTATION_REF"))
    {
        let (start, end) = *spans.get(siblings[0].attribute("ANNOTATION_REF")?)?;
        let time = |index: usize| start + (end - start) * index as f64 / siblings.len() as f64;
        timed.extend(siblings.iter().enumerate().map(|(index, node)| (*node, time(index), time(index + 1))));
    }
    Some(timed)
}
