//! Inputs of many habits, drawn blindly but for the numbers that a program mentions.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use shardcheck_ir::{Literal, Module, OpKind, TensorType};

#[derive(Clone, Copy)]
enum Habit {
    /// Whole numbers between two bounds.
    Whole(f64, f64),
    /// Fractions between two bounds.
    Real(f64, f64),
    /// One of the program's numbers, or a neighbour.
    Mentioned,
    /// Any bits: every size, and now and then a NaN.
    Bits,
    Special,
}

pub struct Inputs {
    random: TestRng,
    mentioned: Vec<f64>,
}

impl Inputs {
    pub fn new(module: &Module) -> Self {
        let mut mentioned = vec![0.0];
        module.walk(&mut |op| {
            if let OpKind::Constant(literal) = &op.kind {
                let number = |at| literal.float(at).or(literal.integer(at).map(|it| it as f64));
                mentioned.extend((0..literal.patterns().len().min(32)).filter_map(number));
            }
        });
        let values = module.functions.iter().flat_map(|function| &function.values);
        mentioned.extend(values.flat_map(|value| value.ty.shape()).map(|&length| length as f64));
        mentioned.sort_by(f64::total_cmp);
        mentioned.dedup();
        Self { random: TestRng::deterministic_rng(RngAlgorithm::XorShift), mentioned }
    }

    fn pick<T: Copy>(random: &mut TestRng, items: &[T]) -> T {
        items[random.random_range(0..items.len())]
    }

    fn habit(&mut self) -> Habit {
        let size = Self::pick(&mut self.random, &[1.0, 1.0, 2.0, 4.0, 20.0, 300.0, 2e3, 1e5, 1e9]);
        let (low, high) =
            Self::pick(&mut self.random, &[(-1., 1.), (-1., 1.), (0., 1.), (-1., 0.)]);
        match self.random.random_range(0..12) {
            0..5 => Habit::Whole(low * size, high * size),
            5..8 => Habit::Real(low * size, high * size),
            8 => Habit::Real(low * 1e-4 / size, high * 1e-4 / size),
            9 | 10 => Habit::Mentioned,
            _ => Habit::Bits,
        }
    }

    fn pattern(&mut self, habit: Habit, ty: &TensorType) -> u64 {
        let random = &mut self.random;
        let range = ty.element.integer_range();
        let value = match habit {
            Habit::Whole(low, high) => random.random_range(low..high + 1.0).floor(),
            Habit::Real(low, high) => random.random_range(low..high),
            Habit::Mentioned => {
                Self::pick(random, &self.mentioned) + Self::pick(random, &[0., 1., -1.])
            }
            Habit::Bits => return random.random(),
            Habit::Special => match range {
                Some((least, greatest)) => return Self::pick(random, &[least, greatest, 0]) as u64,
                None => Self::pick(random, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0]),
            },
        };
        let format = ty.element.part().float_format();
        format.map_or(value as i128 as u64, |format| format.encode(value))
    }

    pub fn draw(&mut self, types: &[TensorType]) -> Vec<Literal> {
        let shared = self.random.random_bool(0.3).then(|| self.habit());
        let has_specials = self.random.random_bool(0.25);
        let tensor = |ty: &TensorType| {
            let count = ty.elements().max(1) * (1 + usize::from(ty.element.is_complex()));
            let habit = shared.unwrap_or_else(|| self.habit());
            let mut patterns = Vec::from_iter((0..count).map(|_| self.pattern(habit, ty)));
            if self.random.random_bool(0.1) {
                let first = patterns[0];
                patterns.fill(first);
            }
            let rare = if has_specials { Habit::Special } else { self.habit() };
            for _ in 0..Self::pick(&mut self.random, &[0, 0, 1, count / 4]) {
                patterns[self.random.random_range(0..count)] = self.pattern(rare, ty);
            }
            Literal::from_patterns(ty.clone(), patterns)
        };
        types.iter().map(tensor).collect()
    }
}
