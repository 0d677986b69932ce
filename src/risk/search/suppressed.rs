//! Takes out of a search the ways that comments suppress.

use rustc_hash::FxHashSet;

use super::*;
use crate::ir::FunctionRef;
use crate::risk::graph::{Input, Note, Site, Target};
use crate::risk::prune::LinkId;
use crate::risk::solve::Arc;
use crate::risk::suppressions::{Comments, SuppressionRef, may_be_bypassed};

/// A comment on a way.
#[derive(Clone, Copy)]
struct Barrier {
    comment: SuppressionRef,
    /// The function, if only a flow graph's note says that the data comes past the comment.
    noted_in: Option<FunctionRef>,
}

impl<'a, 's> Search<'a, 's> {
    /// The ways to one category's sinks that pass none of its comments. Those that a way passes are added to `used`.
    pub(in crate::risk) fn unsuppressed(&self, comments: Comments<'_>, used: &mut FxHashSet<SuppressionRef>) -> Self {
        let analysis = self.analysis;
        let starts = || self.starts.iter().flatten().map(|start| start.1);
        let sinks = |place| self.ways_from(place).filter(|(_, way)| self.arrives_in(way, comments)).map(|_| ());
        let next = |place| self.ways_from(place).filter_map(|(_, way)| way.step.next(true));
        let reach = reach::Reach::new(self.first_ways.len(), starts(), next, sinks);
        let is_useful = |way: &&Way| {
            self.arrives_in(way, comments) || way.step.next(true).is_some_and(|next| reach.set_of(next).is_some())
        };
        let mut ways: Vec<Way> = self.ways.iter().filter(is_useful).copied().collect();

        let mut bypassed = FxHashMap::default();
        let mut is_open = |barriers: Vec<Barrier>| {
            used.extend(barriers.iter().map(|barrier| barrier.comment));
            let mut is_bypassed = |function| {
                *bypassed.entry(function).or_insert_with(|| may_be_bypassed(analysis.library, function, comments))
            };
            barriers.iter().all(|barrier| barrier.noted_in.is_some_and(&mut is_bypassed))
        };
        let arcs: Vec<ArcIndex> = ways.iter().filter_map(|way| self.destination(way).arc()).collect();
        let is_arc_open = |arc| is_open(self.barriers_on(Destination::Fact(arc), comments));
        let inside = summaries::best_ways_inside(analysis, &arcs::Incoming::new(analysis.solution), &arcs, is_arc_open);
        let has_inside = |arc: ArcIndex| {
            summaries::exit_of(&analysis.solution.arcs[arc.index()]).is_none_or(|exit| inside.contains_key(&exit))
        };
        ways.retain(|way| {
            is_open(self.barriers_on(self.destination(way), comments))
                && self.destination(way).arc().is_none_or(has_inside)
        });
        for way in &mut ways {
            way.cost = self.destination(way).arc().map_or(way.cost, |arc| analysis.cost(arc, &inside));
        }
        let mut starts = self.starts.clone();
        for root in &mut starts {
            root.retain(|&(source, place)| {
                reach.set_of(place).is_some() && is_open(self.barriers_at(source, comments))
            });
        }
        let (categories, first_ways) = (self.categories.clone(), first_ways(&ways, self.first_ways.len() - 1));
        Self {
            analysis,
            starts,
            ways,
            first_ways,
            listed: self.listed.clone(),
            inside,
            categories,
            files: self.files.clone(),
            sink_ids: FxHashMap::default(),
        }
    }

    /// Leaves these sinks to another search.
    pub(in crate::risk) fn forget_sinks(&mut self, is_forgotten: impl Fn(SinkId) -> bool) {
        self.ways.retain(|way| !way.step.sink().is_some_and(&is_forgotten));
        self.first_ways = first_ways(&self.ways, self.first_ways.len() - 1);
    }

    /// The one that is nearest to the sink.
    pub(in crate::risk) fn comment_on(
        &self,
        routes: &Routes,
        route: &Route,
        comments: Comments<'_>,
    ) -> Option<SuppressionRef> {
        let arcs = &self.analysis.solution.arcs;
        let ways = self.ways_of(routes, route).into_iter().map(|way| self.destination(way));
        let (mut pending, mut seen): (Vec<_>, _) =
            (ways.chain([Destination::Sink(route.arrival)]).collect(), FxHashSet::default());
        while let Some(way) = pending.pop() {
            if let Some(barrier) = self.barriers_on(way, comments).first() {
                return Some(barrier.comment);
            }
            let mut fact = way.arc().and_then(|arc| summaries::exit_of(&arcs[arc.index()]));
            while let Some(last) = fact.filter(|&fact| seen.insert(fact)).and_then(|fact| self.inside[&fact].last) {
                pending.push(Destination::Fact(last));
                fact = Some(arcs[last.index()].from);
            }
        }
        self.barriers_at(route.source, comments).first().map(|barrier| barrier.comment)
    }

    fn arrives_in(&self, way: &Way, comments: Comments<'_>) -> bool {
        way.step.sink().is_some_and(|sink| self.categories[sink] == comments.category)
    }

    fn barriers_at(&self, source: MatchRef, comments: Comments<'_>) -> Vec<Barrier> {
        comments.on_step(source.0.file, self.analysis.sites.found(source).span).map(Barrier::certain).collect()
    }

    fn barriers_on(&self, way: Destination, comments: Comments<'_>) -> Vec<Barrier> {
        let Analysis { library, sites, solution, .. } = self.analysis;
        match way {
            Destination::Fact(arc) => match solution.arcs[arc.index()] {
                Arc {
                    from,
                    via: Via::Edge(edge) | Via::Call(edge) | Via::Summary(edge, _) | Via::Through(edge),
                    ..
                } => self.barriers_on_edge(from, edge, comments),
                Arc { via: Via::Return(link), .. } => self.barriers_on_call(link, comments),
                Arc { via: Via::Read | Via::Merge, .. } => Vec::new(),
            },
            Destination::Chunk(_, site, _) => {
                let span = library.code.links[site.function].calls[site.index as usize].span;
                comments.on_step(site.function.file, span).map(Barrier::certain).collect()
            }
            Destination::Sink(Arrival { sink, last_edge, .. }) => {
                let before = last_edge.into_iter().flat_map(|(from, edge)| self.barriers_on_edge(from, edge, comments));
                comments.on_sink(sink.0.file, sites.found(sink).span).map(Barrier::certain).chain(before).collect()
            }
        }
    }

    fn barriers_on_edge(&self, from: FactId, index: u32, comments: Comments<'_>) -> Vec<Barrier> {
        let (unit, edge) = self.analysis.edge(from, index);
        let Some(function) = unit.function().filter(|function| comments.may_be_in(function.file)) else {
            return Vec::new();
        };
        let mut barriers = match edge.to {
            // What a callback captures is not handed over by the statement that the callback stands in.
            Target::Argument(call, input) if input != Input::Closure => {
                self.barriers_on_call(unit.link(call), comments)
            }
            _ => Vec::new(),
        };
        for (span, note) in unit.graph().notes(edge.trail) {
            let noted_in = (note != Note::Joined).then_some(function);
            barriers.extend(comments.on_step(function.file, span).map(|comment| Barrier { comment, noted_in }));
        }
        if let Some(&(Input::Parameter(index), _)) = unit.graph().inputs.iter().find(|input| input.1 == edge.from) {
            let span = self.analysis.library.code.program[function].signature.parameters[index as usize].span;
            barriers.extend(comments.on_step(function.file, span).map(Barrier::certain));
        }
        barriers
    }

    fn barriers_on_call(&self, link: LinkId, comments: Comments<'_>) -> Vec<Barrier> {
        let Analysis { library, graph, .. } = self.analysis;
        let caller = graph.units[graph.links[link].caller].function().zip(graph.call(link).site);
        let on_call = |(caller, site): (FunctionRef, Site)| {
            comments.on_step(caller.file, library.code.program[caller].span(site.at))
        };
        caller.into_iter().flat_map(on_call).map(Barrier::certain).collect()
    }
}

impl Barrier {
    fn certain(comment: SuppressionRef) -> Self {
        Self { comment, noted_in: None }
    }
}
