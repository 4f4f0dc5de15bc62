#[path = "../link_native.rs"]
mod link_native;

fn main() {
    link_native::link_at_load_time("CbcSolver", "3");
}
