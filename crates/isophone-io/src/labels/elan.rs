//! ELAN's `.eaf`.

use std::collections::HashMap;

use indexmap::IndexMap;
use roxmltree::{Document, Node};

use super::{Annotation, Clock, Interval, Tier, TierKind, malformed};
use crate::Result;

const DEEPEST_NESTING: usize = 16;

type Timed<'a> = Vec<(Node<'a, 'a>, f64, f64)>;

/// The times found so far, in seconds.
#[derive(Default)]
struct Times<'a> {
    slots: HashMap<&'a str, f64>,
    /// Each annotation's start and end, and whether they are only a share of a longer one's.
    spans: HashMap<&'a str, (f64, f64, bool)>,
}

pub(super) fn parse(text: &str) -> Result<Annotation> {
    let broken =
        |detail: &str| malformed(format!("the ELAN file is damaged ({detail}); save it again from ELAN"));
    let document = Document::parse(text.trim_start()).map_err(|cause| broken(&cause.to_string()))?;
    let root = document.root_element();
    if !root.has_tag_name("ANNOTATION_DOCUMENT") {
        return Err(broken("it has no ANNOTATION_DOCUMENT"));
    }
    let header = elements(root, "HEADER").next();
    let units_a_second = match header.and_then(|header| header.attribute("TIME_UNITS")) {
        Some("PAL-frames") => 25.0,
        Some("NTSC-frames") => 30_000.0 / 1001.0,
        _ => 1000.0,
    };
    let seconds = |node: Node, name: &str| Some(node.attribute(name)?.parse::<f64>().ok()? / units_a_second);
    let slots = elements(root, "TIME_SLOT")
        .filter_map(|slot| Some((slot.attribute("TIME_SLOT_ID")?, seconds(slot, "TIME_VALUE")?)));
    let mut times = Times { slots: slots.collect(), ..Times::default() };

    // A tier may come before the one that it takes its times from, so pass over them until nothing is added.
    let nodes: Vec<Node> = elements(root, "TIER").collect();
    let mut tiers: Vec<Option<Tier>> = vec![None; nodes.len()];
    for _ in 0..DEEPEST_NESTING {
        for (node, tier) in nodes.iter().zip(&mut tiers).filter(|(_, tier)| tier.is_none()) {
            *tier = times.tier(*node);
        }
    }
    let tiers =
        tiers.into_iter().collect::<Option<_>>().ok_or_else(|| broken("an annotation has no times"))?;

    let mut media: Vec<Node> =
        header.into_iter().flat_map(|header| elements(header, "MEDIA_DESCRIPTOR")).collect();
    media.sort_by_key(|file| !file.attribute("MIME_TYPE").is_some_and(|kind| kind.starts_with("audio")));
    let origin = |file: &Node| {
        let url = file.attribute("MEDIA_URL").or(file.attribute("RELATIVE_MEDIA_URL")).unwrap_or_default();
        let name = url.rsplit(['/', '\\']).next().unwrap_or_default().replace("%20", " ");
        (
            name,
            seconds(*file, "TIME_ORIGIN").filter(|origin| origin.abs() < super::LATEST_TIME).unwrap_or(0.0),
        )
    };
    let origins: Vec<_> = media.iter().map(origin).collect();
    let first = origins.first().map_or(0.0, |(_, origin)| *origin);
    let mut annotation = Annotation { tiers, end: 0.0, clock: Clock::Media(origins) };
    annotation.retime(|time| time + first);
    Ok(annotation)
}

fn elements<'a>(node: Node<'a, 'a>, name: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |node| node.has_tag_name(name))
}

impl<'a> Times<'a> {
    /// `None` until the tiers that it depends on have their times.
    fn tier(&mut self, node: Node<'a, 'a>) -> Option<Tier> {
        let (referring, shares) = self.referring(node)?;
        let (aligned, spread) = self.aligned(node)?;
        let guessed_times = 2 * (shares + spread) > referring.len() + aligned.len();
        let mut intervals = Vec::new();
        for (annotation, start, end) in aligned.into_iter().chain(referring) {
            self.spans
                .extend(annotation.attribute("ANNOTATION_ID").map(|id| (id, (start, end, guessed_times))));
            let value = elements(annotation, "ANNOTATION_VALUE").next().and_then(|value| value.text());
            intervals.push(Interval::new(start, end, value.unwrap_or_default()));
        }
        let participant = node.attribute("PARTICIPANT").map(str::trim).filter(|name| {
            !["", "unknown", "unspecified", "none"].iter().any(|nobody| nobody.eq_ignore_ascii_case(name))
        });
        let mut tier = Tier::new(node.attribute("TIER_ID").unwrap_or_default(), intervals);
        (tier.speaker, tier.guessed_times) = (participant.map(str::to_owned), guessed_times);
        // Projects give tiers of any content a type such as "text", so a type only says what a name leaves open.
        let by_type = node.attribute("LINGUISTIC_TYPE_REF").and_then(TierKind::named);
        tier.kind = by_type.filter(|&kind| kind != TierKind::Utterances && tier.stated_kind().is_none());
        Some(tier)
    }

    /// Annotations with time slots, and how many end in a slot without a time. Those are spread evenly between
    /// their neighbours, as ELAN does.
    fn aligned(&mut self, tier: Node<'a, 'a>) -> Option<(Timed<'a>, usize)> {
        let ends = |node: Node<'a, 'a>| {
            Some((node, node.attribute("TIME_SLOT_REF1")?, node.attribute("TIME_SLOT_REF2")?))
        };
        let annotations: Vec<_> = elements(tier, "ALIGNABLE_ANNOTATION").map(ends).collect::<Option<_>>()?;
        let mut following: HashMap<&str, &str> =
            annotations.iter().map(|&(_, start, end)| (start, end)).collect();
        let mut spread = 0;
        for &(_, first, mut slot) in &annotations {
            let Some(&start) = self.slots.get(first) else { continue };
            let mut untimed = Vec::new();
            while !self.slots.contains_key(slot) {
                untimed.push(slot);
                slot = following.remove(slot)?;
            }
            let step = (self.slots[slot] - start) / (untimed.len() + 1) as f64;
            spread += untimed.len() + usize::from(!untimed.is_empty());
            self.slots
                .extend(untimed.into_iter().zip(1..).map(|(slot, n)| (slot, start + step * f64::from(n))));
        }
        let timed = |&(node, start, end)| Some((node, *self.slots.get(start)?, *self.slots.get(end)?));
        Some((annotations.iter().map(timed).collect::<Option<_>>()?, spread))
    }

    /// Annotations that share their parent's time equally, and how many have only a part of it.
    fn referring(&self, tier: Node<'a, 'a>) -> Option<(Timed<'a>, usize)> {
        let mut families: IndexMap<&str, Vec<Node>> = IndexMap::new();
        for node in elements(tier, "REF_ANNOTATION") {
            families.entry(node.attribute("ANNOTATION_REF")?).or_default().push(node);
        }
        let (mut timed, mut shares) = (Vec::new(), 0);
        for (parent, siblings) in families {
            let (start, end, is_share) = *self.spans.get(parent)?;
            let count = siblings.len();
            shares += if is_share || count > 1 { count } else { 0 };
            let time = |index: usize| start + (end - start) * index as f64 / count as f64;
            let ordered = in_stated_order(siblings).into_iter().enumerate();
            timed.extend(ordered.map(|(index, node)| (node, time(index), time(index + 1))));
        }
        Some((timed, shares))
    }
}

/// Each sibling names the one before it. Where that chain is broken, the file's order stands.
fn in_stated_order<'a>(siblings: Vec<Node<'a, 'a>>) -> Vec<Node<'a, 'a>> {
    let mut after: HashMap<_, _> =
        siblings.iter().map(|node| (node.attribute("PREVIOUS_ANNOTATION"), *node)).collect();
    let first = after.remove(&None);
    let chain: Vec<_> =
        std::iter::successors(first, |node| after.remove(&node.attribute("ANNOTATION_ID"))).collect();
    if chain.len() == siblings.len() { chain } else { siblings }
}
