//! Affine functions on a box of integers.
//!
//! Variable `v` runs over `0..counts[v]`. A question that has no one answer on the whole box is
//! answered with a [`Cut`], and asked again of the parts.

use smallvec::SmallVec;

/// Wide enough for any index of a product of two tensors, and for any element of an integer type.
pub type Int = i128;
pub type Ints = SmallVec<[Int; 6]>;

/// Where to part a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    pub variable: usize,
    /// The length of the first part.
    pub at: Int,
    /// The answer repeats at this distance, so two variables would serve better than many parts.
    pub period: Option<Int>,
}

impl Cut {
    pub fn at(variable: usize, at: Int) -> Self {
        Self { variable, at, period: None }
    }
}

/// The floor of a quotient by a positive number. 128-bit division is slow, and rarely needed.
pub fn floor_div(dividend: Int, divisor: Int) -> Int {
    match (i64::try_from(dividend), i64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) => dividend.div_euclid(divisor).into(),
        _ => dividend.div_euclid(divisor),
    }
}

pub fn gcd(a: Int, b: Int) -> Int {
    if b == 0 { a } else { gcd(b, a - floor_div(a, b) * b) }
}

/// `base + Σ steps[v] * v`. A variable that takes one value has no step, so equal functions are
/// equal as data.
#[derive(Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Affine {
    /// Without zeros at the end. Claims are copied often, so few are held in place.
    steps: SmallVec<[Int; 3]>,
    pub base: Int,
}

/// `SmallVec`'s own clone goes element by element.
impl Clone for Affine {
    fn clone(&self) -> Self {
        self.offset(0)
    }
}

impl Affine {
    pub fn constant(base: Int) -> Self {
        Self { steps: SmallVec::new(), base }
    }

    pub fn steps(&self) -> &[Int] {
        &self.steps
    }

    pub fn step(&self, variable: usize) -> Int {
        self.steps.get(variable).copied().unwrap_or(0)
    }

    pub fn set_step(&mut self, variable: usize, step: Int) {
        self.widen(variable + 1);
        self.steps[variable] = step;
        self.trim();
    }

    fn widen(&mut self, variables: usize) {
        self.steps.reserve(variables.saturating_sub(self.steps.len()));
        while self.steps.len() < variables {
            self.steps.push(0);
        }
    }

    fn trim(&mut self) {
        while self.steps.last() == Some(&0) {
            self.steps.pop();
        }
    }

    /// Makes `variable` the major of two, of which the minor takes `factor` values.
    pub fn split(&mut self, variable: usize, factor: Int) {
        if let Some(&step) = self.steps.get(variable) {
            self.steps.insert(variable, step * factor);
        }
    }

    /// Takes a variable away, and renumbers those after it.
    pub fn remove(&mut self, variable: usize) -> Int {
        let step = if variable < self.steps.len() { self.steps.remove(variable) } else { 0 };
        self.trim();
        step
    }

    pub fn as_constant(&self) -> Option<Int> {
        self.steps.is_empty().then_some(self.base)
    }

    pub fn add_scaled(&mut self, other: &Self, factor: Int) {
        self.widen(other.steps.len());
        self.steps.iter_mut().zip(&other.steps).for_each(|(step, more)| *step += more * factor);
        self.base += other.base * factor;
        self.trim();
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.add_scaled(other, 1);
        sum
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut difference = self.clone();
        difference.add_scaled(other, -1);
        difference
    }

    pub fn times(&self, factor: Int) -> Self {
        let mut product = Self::default();
        product.add_scaled(self, factor);
        product
    }

    pub fn offset(&self, by: Int) -> Self {
        Self { steps: SmallVec::from_slice(&self.steps), base: self.base + by }
    }

    pub fn at(&self, point: &[Int]) -> Int {
        self.base + self.steps.iter().zip(point).map(|(step, value)| step * value).sum::<Int>()
    }

    /// This function of other functions, one for each variable.
    pub fn substitute(&self, variables: &[Self]) -> Self {
        let mut result = Self::constant(self.base);
        for (&step, variable) in self.steps.iter().zip(variables).filter(|(step, _)| **step != 0) {
            result.add_scaled(variable, step);
        }
        result
    }

    /// The same function on a box that starts `skipped` further along `variable`, and is `count` long.
    pub fn narrow(&mut self, variable: usize, skipped: Int, count: Int) {
        let step = self.step(variable);
        self.base += step * skipped;
        if count == 1 && step != 0 {
            self.set_step(variable, 0);
        }
    }

    /// The least and the greatest value.
    pub fn range(&self, counts: &[Int]) -> (Int, Int) {
        let spans = self.steps.iter().zip(counts).map(|(step, count)| step * (count - 1));
        spans.fold((self.base, self.base), |(low, high), span| {
            (low + span.min(0), high + span.max(0))
        })
    }

    pub fn stays_within(&self, (least, greatest): (Int, Int), counts: &[Int]) -> bool {
        let (low, high) = self.range(counts);
        least <= low && high <= greatest
    }

    /// The variable that moves the value furthest.
    pub fn widest(&self, counts: &[Int]) -> Option<usize> {
        let span = |&variable: &usize| (self.steps[variable] * (counts[variable] - 1)).abs();
        (0..self.steps.len()).rev().max_by_key(span)
    }

    /// About how many cuts it takes to follow the line on which the function has one value.
    pub fn slant(&self, counts: &[Int]) -> Int {
        let Some(variable) = self.widest(counts) else { return 0 };
        let (low, high) = self.range(counts);
        (high - low) / self.steps[variable].abs() - (counts[variable] - 1)
    }

    pub fn is_non_negative(&self, counts: &[Int]) -> Result<bool, Cut> {
        let (low, high) = self.range(counts);
        let Some(variable) = (low < 0 && high >= 0).then(|| self.widest(counts)).flatten() else {
            return Ok(low >= 0);
        };
        // Along the widest variable come slabs of one sign, then mixed ones, then the other sign.
        let step = self.steps[variable];
        let span = step * (counts[variable] - 1);
        let (first_low, first_high) = (low - span.min(0), high - span.max(0));
        let [leaves, arrives] = if step > 0 {
            [first_high, first_low].map(|edge| floor_div(step - 1 - edge, step))
        } else {
            [first_low, first_high].map(|edge| floor_div(edge, -step) + 1)
        };
        let inside = [leaves, arrives].into_iter().find(|at| (1..counts[variable]).contains(at));
        Err(Cut::at(variable, inside.unwrap_or(counts[variable] / 2)))
    }

    pub fn is_at_least(&self, other: &Self, counts: &[Int]) -> Result<bool, Cut> {
        self.minus(other).is_non_negative(counts)
    }

    /// Whether the value lies in `0..length`.
    pub fn is_index(&self, length: Int, counts: &[Int]) -> Result<bool, Cut> {
        if self.stays_within((0, length - 1), counts) {
            return Ok(true);
        }
        Ok(self.is_non_negative(counts)? && !self.offset(-length).is_non_negative(counts)?)
    }

    pub fn max(&self, other: &Self, counts: &[Int]) -> Result<Self, Cut> {
        if other.minus(self).range(counts).0 >= 0 {
            return Ok(other.clone());
        }
        Ok(if self.is_at_least(other, counts)? { self } else { other }.clone())
    }

    pub fn min(&self, other: &Self, counts: &[Int]) -> Result<Self, Cut> {
        Ok(Self::max(&self.times(-1), &other.times(-1), counts)?.times(-1))
    }

    /// The floor of the quotient by a positive number, and the remainder.
    pub fn divide(&self, divisor: Int, counts: &[Int]) -> Result<(Self, Self), Cut> {
        let mut quotient = Self::constant(floor_div(self.base, divisor));
        if self.steps.is_empty() {
            let remainder = Self::constant(self.base - quotient.base * divisor);
            return Ok((quotient, remainder));
        }
        let mut remainder = self.offset(-quotient.base * divisor);
        for (variable, step) in remainder.steps.iter_mut().enumerate() {
            if step.abs() >= divisor {
                let whole = step.signum() * floor_div(step.abs(), divisor);
                quotient.set_step(variable, whole);
                *step -= whole * divisor;
            }
        }
        remainder.trim();
        let Err(mut cut) = remainder.is_index(divisor, counts) else {
            return Ok((quotient, remainder));
        };
        let period = divisor / gcd(divisor, remainder.step(cut.variable).abs());
        cut.period = (counts[cut.variable] >= 2 * period).then_some(period);
        Err(cut)
    }

    /// The value in mixed radix, from major to minor. The first digit takes all that is left.
    pub fn digits(&self, radices: &[Int], counts: &[Int]) -> Result<Vec<Self>, Cut> {
        let mut digits = Vec::from_iter(radices.iter().map(|_| Self::default()));
        self.write_digits(radices, counts, &mut digits).map(|()| digits)
    }

    /// The same into `digits`, which are 0.
    pub fn write_digits(
        &self,
        radices: &[Int],
        counts: &[Int],
        digits: &mut [Self],
    ) -> Result<(), Cut> {
        let mut rest = self.clone();
        for (digit, &radix) in digits.iter_mut().zip(radices).skip(1).rev() {
            if radix > 1 {
                (rest, *digit) = rest.divide(radix, counts)?;
            }
        }
        digits.iter_mut().take(1).for_each(|first| *first = std::mem::take(&mut rest));
        Ok(())
    }

    /// The inverse of [`Self::digits`].
    pub fn from_digits(digits: &[Self], radices: &[Int]) -> Self {
        let mut flat = Self::default();
        let mut weight = 1;
        for (digit, radix) in digits.iter().zip(radices).rev() {
            flat.add_scaled(digit, weight);
            weight *= radix;
        }
        flat
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn functions() -> impl Iterator<Item = Affine> {
        let steps = (-5..6).flat_map(|a| (-5..6).map(move |b| [a, b]));
        steps.flat_map(|[a, b]| {
            (-9..10).map(move |base| {
                let mut function = Affine::constant(base);
                function.set_step(0, a);
                function.set_step(1, b);
                function
            })
        })
    }

    const COUNTS: [Int; 2] = [4, 3];

    fn points() -> impl Iterator<Item = [Int; 2]> {
        (0..COUNTS[0]).flat_map(|a| (0..COUNTS[1]).map(move |b| [a, b]))
    }

    fn parts_the_box(cut: Cut) -> bool {
        (1..COUNTS[cut.variable]).contains(&cut.at)
    }

    #[test]
    fn a_sign_holds_at_every_point_or_comes_with_a_cut() {
        for function in functions() {
            match function.is_non_negative(&COUNTS) {
                Ok(sign) => assert!(points().all(|at| (function.at(&at) >= 0) == sign)),
                Err(cut) => assert!(parts_the_box(cut), "{function:?}"),
            }
        }
    }

    #[test]
    fn a_quotient_holds_at_every_point_or_comes_with_a_cut() {
        for (function, divisor) in functions().flat_map(|it| (1..7).map(move |by| (it.clone(), by)))
        {
            match function.divide(divisor, &COUNTS) {
                Ok((quotient, remainder)) => assert!(points().all(|at| {
                    quotient.at(&at) == function.at(&at).div_euclid(divisor)
                        && remainder.at(&at) == function.at(&at).rem_euclid(divisor)
                })),
                Err(cut) => assert!(parts_the_box(cut), "{function:?}"),
            }
        }
    }
}
