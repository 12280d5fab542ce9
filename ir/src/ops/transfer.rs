//! The attributes of `send`, `recv`, `infeed` and `outfeed`.

/// The other end of a [`Transfer`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Peer {
    /// The infeed or the outfeed.
    Feed,
    Host {
        channel_id: i64,
    },
    /// Partitions where the channel is positive, and else replicas.
    Devices {
        channel_id: i64,
        source_target_pairs: Vec<(usize, usize)>,
    },
}

/// Its last operand and its last result are tokens. The others are what it sends or receives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub sends: bool,
    pub peer: Peer,
}

impl Transfer {
    pub fn name(&self) -> &'static str {
        match (&self.peer, self.sends) {
            (Peer::Feed, true) => "stablehlo.outfeed",
            (Peer::Feed, false) => "stablehlo.infeed",
            (_, true) => "stablehlo.send",
            (_, false) => "stablehlo.recv",
        }
    }
}
