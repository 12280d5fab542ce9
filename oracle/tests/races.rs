//! The race checker's verdicts on small programs whose answers are plain.

use shardcheck_ir::buffer::parse;
use shardcheck_oracle::races::{self, Fault, Outcome, Report};

/// Checks `body`, whose first line is line 2. `!m` is a memref of eight floats.
fn check_within(budget: u64, body: &str) -> Report {
    let text = format!(
        "!m = memref<8xf32> air.channel @c [2] air.channel @deep [] {{depth = 2}} \
         air.channel @all [1, 1] {{broadcast_shape = [2, 1]}} func.func private @outside(!m) \
         func.func @f(%a: !m, %b: !m, %n: index) {{ %c0 = arith.constant 0 : index \
         %c1 = arith.constant 1 : index %c2 = arith.constant 2 : index\n{body}\n}}"
    );
    races::check(&parse(&text).unwrap(), budget)
}

fn check(body: &str) -> Report {
    check_within(races::DEFAULT_BUDGET, body)
}

/// The one finding's fault and lines.
fn fault(body: &str) -> (Fault, u32, u32) {
    let report = check(body);
    let [finding] = &report.findings[..] else { panic!("{report}") };
    (finding.fault, finding.first.line, finding.second.line)
}

fn assert_agrees(body: &str) {
    let report = check(body);
    assert_eq!(report.verdict, Outcome::Agree, "{report}");
}

#[test]
fn a_race_names_its_lines_buffer_views_and_element() {
    let report = check(
        "%e = memref.expand_shape %a [[0, 1]] output_shape [2, 4] : !m into memref<2x4xf32>
         %s = memref.subview %e[0, 2] [2, 1] [1, 1] : memref<2x4xf32> to memref<2xf32, strided<[4], offset: 2>>
         %0 = air.execute { linalg.abs ins(%s : memref<2xf32, strided<[4], offset: 2>>) outs(%b : !m) }
         %1 = air.dma_memcpy_nd async (%a[5] [3] [1], %a[0] [3] [1]) : (!m, !m)",
    );
    assert_eq!(
        report.to_string(),
        "race
  unordered accesses in @f, on %a[6] (from line 1)
    line 4: linalg.abs reads
      through %e (memref.expand_shape, line 2)
      through %s (memref.subview, line 3)
    line 5: air.dma_memcpy_nd writes"
    );
}

#[test]
fn interleaved_writes_and_shared_reads_do_not_race() {
    assert_agrees(
        "%0 = air.dma_memcpy_nd async (%a[0] [4] [2], %b[0] [4] [1]) : (!m, !m)
         %1 = air.dma_memcpy_nd async (%a[0, 1] [4, 1] [2, 1], %b[0] [4] [1]) : (!m, !m)",
    );
}

#[test]
fn a_buffer_lives_from_its_allocation_to_its_deallocation() {
    let program = |before_use, before_free| {
        format!(
            "%t, %m = air.execute -> (!m) {{ %x = memref.alloc() : !m air.execute_terminator %x : !m }}
             %u = air.execute {before_use} {{ func.call @outside(%m) : (!m) -> () }}
             %v = air.execute {before_free} {{ memref.dealloc %m : !m }}"
        )
    };
    assert_agrees(&program("[%t]", "[%u]"));
    assert_eq!(fault(&program("", "[%u]")), (Fault::UseBeforeAllocation, 2, 3));
    assert_eq!(fault(&program("[%t]", "[%t]")), (Fault::UseAfterFree, 3, 4));
    let in_order = "memref.dealloc %a : !m\nmemref.copy %a, %b : !m to !m";
    assert_eq!(fault(in_order), (Fault::UseAfterFree, 2, 3));
}

#[test]
fn a_value_must_be_waited_for() {
    let body = "%t, %x = air.execute -> (f32) { %y = memref.load %a[%c0] : !m air.execute_terminator %y : f32 }
                memref.store %x, %b[%c0] : !m";
    assert_eq!(fault(body), (Fault::UseBeforeValue, 2, 3));
}

#[test]
fn iterations_overlap_unless_a_token_is_carried() {
    let program = |after| {
        format!(
            "%start = air.wait_all async
             %done = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %start) -> (!air.async.token) {{
               %u = air.dma_memcpy_nd async [{after}] (%a[] [] [], %b[] [] []) : (!m, !m)
               scf.yield %u : !air.async.token
             }}"
        )
    };
    assert_agrees(&program("%t"));
    assert_eq!(fault(&program("%start")), (Fault::Race, 4, 4));
}

#[test]
fn tiles_share_all_memory_but_l1() {
    let program = |ty| {
        format!(
            "%m = memref.alloc() : {ty}
             air.herd tile (%x) in (%w = %c2) args(%p = %m) : {ty} {{ linalg.fill outs(%p : {ty}) }}
             memref.dealloc %m : {ty}"
        )
    };
    assert_eq!(fault(&program("memref<8xf32, 1>")), (Fault::Race, 3, 3));
    assert_agrees(&program("memref<8xf32, 2>"));
    let unawaited = program("memref<8xf32, 2>").replace("air.herd", "%t = air.herd async");
    assert_eq!(fault(&unawaited), (Fault::UseAfterFree, 3, 4));
}

#[test]
fn a_transfer_orders_its_two_ends() {
    let program = |index| {
        format!(
            "%0 = air.execute {{ func.call @outside(%a) : (!m) -> ()
               air.channel.put @c[%c0] (%a[] [] []) : (!m) }}
             air.channel.put @c[%c1] (%b[] [] []) : (!m)
             air.channel.get @c[{index}] (%a[] [] []) : (!m)"
        )
    };
    assert_agrees(&program("%c0"));
    assert_eq!(check(&program("%c1")).verdict, Outcome::Race);
}

#[test]
fn a_put_needs_room_and_a_get_needs_data() {
    let put = |name: &str| format!("air.channel.put @{name}[] (%a[] [] []) : (!m)\n");
    let get = |name: &str| format!("air.channel.get @{name}[] (%b[] [] []) : (!m)\n");
    assert_agrees(&(put("c") + &get("c")));
    assert_agrees(&(put("deep").repeat(2) + &get("deep").repeat(2)));
    assert_agrees(&(put("c").repeat(3) + &get("deep").repeat(3)));
    assert_eq!(fault(&(put("c").repeat(2) + &get("c").repeat(2))), (Fault::Deadlock, 3, 4));
    assert_eq!(fault(&(get("c") + &put("c"))), (Fault::Deadlock, 2, 3));
    let racing =
        "%t = air.execute { memref.copy %a, %b : !m to !m } memref.copy %b, %a : !m to !m\n";
    assert_eq!(check(&(racing.to_owned() + &get("c") + &put("c"))).verdict, Outcome::Race);
}

#[test]
fn a_broadcast_reaches_every_queue_and_a_stream_may_be_read_in_parts() {
    assert_agrees(
        "air.channel.put @all[] (%a[] [] []) : (!m)
         air.channel.get @all[%c1, %c2] (%b[] [] []) : (!m)
         air.channel.get @all[%c0] (%b[] [] []) : (!m)
         air.channel.put @c[] (%a[] [] []) : (!m)
         air.channel.get @c[] (%b[0] [4] [1]) : (!m)
         air.channel.get @c[] (%b[4] [4] [1]) : (!m)",
    );
}

#[test]
fn unknown_integers_take_several_values() {
    let program = |size| {
        format!(
            "%0 = air.dma_memcpy_nd async (%a[%n] [{size}] [1], %b[0] [{size}] [1]) : (!m, !m)
             %1 = air.dma_memcpy_nd async (%a[4] [1] [1], %b[0] [1] [1]) : (!m, !m)"
        )
    };
    assert_eq!(check(&program(3)).findings[0].unknowns, Some(vec![2]));
    assert!(check(&program(2)).notes[0].ends_with("only the values [0], [1], [2]"));
}

#[test]
fn what_was_not_checked_is_inconclusive_with_its_line() {
    for (body, cause) in [
        ("air.dma_memcpy_nd (%a[4] [8] [1], %b[] [] []) : (!m, !m)", "out of bounds"),
        ("gpu.memcpy %a, %b : !m, !m", "`gpu.memcpy`"),
        ("func.call @f(%a, %b, %n) : (!m, !m, index) -> ()", "recursion"),
        ("%x = \"index.add\"(%c0, %c1) : (index, index) -> index\nscf.if %x {}", "from line 2"),
        ("%x = arith.constant 99999999999 : index scf.for %i = %c0 to %x step %c1 {}", "budget"),
    ] {
        let report = check_within(10_000, body);
        assert_eq!(report.verdict, Outcome::Inconclusive, "{body}");
        assert!(report.causes[0].line >= 2 && report.causes[0].message.contains(cause), "{report}");
    }
}
