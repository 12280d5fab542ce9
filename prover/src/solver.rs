//! Runs affine functions backwards.

use crate::affine::{Affine, Int, Ints, floor_div};

/// Finds one variable from one form, in which the variables not yet found add at least `slack`.
#[derive(Debug)]
struct Solve {
    form: usize,
    variable: usize,
    slack: Int,
}

/// Finds the point of a box at which some forms take given values.
#[derive(Debug)]
pub struct Solver {
    plan: Vec<Solve>,
    /// Whether it may miss a point that exists.
    pub guesses: bool,
}

impl Solver {
    pub fn new(forms: &[&Affine], counts: &[Int]) -> Self {
        let mut open: Vec<_> = counts.iter().map(|&count| count > 1).collect();
        let mut solver = Self { plan: Vec::new(), guesses: false };
        loop {
            let candidate = |(which, form): (usize, &&Affine)| {
                let unknown =
                    || (0..form.steps().len()).filter(|&it| open[it] && form.step(it) != 0);
                let variable = unknown().max_by_key(|&it| (form.step(it).abs(), counts[it]))?;
                let spans = unknown()
                    .filter(|&it| it != variable)
                    .map(|it| form.step(it) * (counts[it] - 1));
                let (slack, width) =
                    spans.fold((0, 0), |(low, all), span| (low + span.min(0), all + span.abs()));
                Some((width >= form.step(variable).abs(), Solve { form: which, variable, slack }))
            };
            // A variable whose step outweighs the others' whole span is determined.
            let candidates = || forms.iter().enumerate().filter_map(candidate);
            let determined = candidates().find(|(is_guess, _)| !is_guess);
            let Some((is_guess, solve)) = determined.or_else(|| candidates().next()) else {
                return solver;
            };
            open[solve.variable] = false;
            solver.guesses |= is_guess;
            solver.plan.push(solve);
        }
    }

    /// The point may lie outside the box, or not give the values at all.
    pub fn solve(&self, forms: &[&Affine], values: &[Int], variables: usize) -> Ints {
        let mut point = Ints::from_elem(0, variables);
        for &Solve { form, variable, slack } in &self.plan {
            let rest = values[form] - forms[form].at(&point) - slack;
            let step = forms[form].step(variable);
            // The bound keeps a wild guess from overflowing.
            let bound =
                (Int::MAX >> 16) / forms.iter().map(|it| it.step(variable).abs()).fold(1, Int::max);
            point[variable] = step.signum() * floor_div(rest, step.abs()).clamp(-bound, bound);
        }
        point
    }
}
