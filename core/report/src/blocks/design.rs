//! The tables of `sweep` and `repair`.

use opacert_outcome::{
    Answer, Exact, Influence, Nudge, Outcome, Point, PointStatus, Ranking, Repair, Sweep, Tried,
    words::{percent, rounded},
};

use super::block::{Block, Body};

pub fn tables(outcome: &Outcome) -> Vec<Block> {
    match &outcome.answer {
        Answer::Sweep(sweep) if !sweep.points.is_empty() => vec![points(sweep)],
        Answer::Rank(ranking) if !ranking.ranking.is_empty() => vec![influences(ranking)],
        _ => outcome.repair().filter(|it| it.tried.len() > 1).map(tried).into_iter().collect(),
    }
}

fn table(
    header: impl IntoIterator<Item: Into<String>>,
    rows: impl Iterator<Item = Vec<String>>,
) -> Body {
    Body::Table(std::iter::once(header.into_iter().map(Into::into).collect()).chain(rows).collect())
}

fn or_dash(number: Option<&Exact>) -> String {
    number.map_or("-".into(), Exact::to_string)
}

fn points(sweep: &Sweep) -> Block {
    let mut deltas = sweep.points.iter().filter_map(|point| point.delta.as_ref());
    let first = deltas.next();
    let shared = first.filter(|first| deltas.all(|delta| delta == *first));
    let remark = |point: &Point| {
        let cause = point.reason.as_ref().and_then(|it| it.lines().next()).unwrap_or_default();
        let status = match point.status {
            PointStatus::Narrow => None,
            PointStatus::Wide | PointStatus::Pending => Some(point.status.to_string()),
            status => Some(format!("{status}: {}", cause.trim_start_matches("error: "))),
        };
        status.into_iter().chain(point.lifespan.clone()).collect::<Vec<_>>().join("; ")
    };
    let has_remarks = sweep.points.iter().any(|point| !remark(point).is_empty());
    let row = |point: &Point| {
        let mut row: Vec<_> = sweep.varied.iter().map(|it| or_dash(point.values.get(it))).collect();
        row.push(if point.always_leaks {
            "every δ".into()
        } else {
            or_dash(point.leaks_at.as_ref())
        });
        row.push(or_dash(point.opaque_at.as_ref()));
        row.extend(first.map(|_| match &point.delta {
            Some(_) if shared.is_some() => point.verdict.to_string(),
            Some(delta) => format!("{} at {delta}", point.verdict),
            None => "-".into(),
        }));
        row.extend(has_remarks.then(|| remark(point)));
        row
    };
    let mut header = [&sweep.varied[..], &["leaks at".into(), "opaque at".into()]].concat();
    header.extend(first.map(|_| shared.map_or("at its δ".into(), |it| format!("at δ = {it}"))));
    header.extend(has_remarks.then(|| "remark".into()));
    table(header, sweep.points.iter().map(row)).into()
}

fn tried(repair: &Repair) -> Block {
    let row = |it: &Tried| {
        let values = it.values.iter().map(|(_, value)| value.to_string());
        values.chain([percent(it.distance.0), it.verdict.to_string()]).collect()
    };
    let names = repair.changes.iter().map(|change| change.name.as_str());
    let rows = repair.tried.iter().map(row);
    Block::led("The points that were tried:", table(names.chain(["change", "verdict"]), rows))
}

fn influences(ranking: &Ranking) -> Block {
    let nudge = |nudge: &Option<Nudge>| match nudge {
        Some(Nudge { value, threshold }) if threshold.0.is_finite() => {
            format!("{} at {}", rounded(threshold.0, 4), rounded(value.to_f64(), 6))
        }
        Some(Nudge { value, .. }) => format!("none at {}", rounded(value.to_f64(), 6)),
        None => "-".into(),
    };
    let row = |it: &Influence| {
        let (value, effect) = (rounded(it.value.to_f64(), 6), it.effect.map(|it| percent(it.0)));
        vec![
            it.name.clone(),
            value,
            effect.unwrap_or("-".into()),
            nudge(&it.lower),
            nudge(&it.higher),
        ]
    };
    let header = ["constant", "value", "effect", "threshold if lower", "if higher"];
    table(header, ranking.ranking.iter().map(row)).into()
}
