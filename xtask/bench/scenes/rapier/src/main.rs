//! Drops the cubes of `checks/pile.py` with Rapier's default settings, on one thread.
//!
//! The file given has a line for each cube: its centre and its rotation vector. Prints those for every
//! frame as a JSON line, and then the seconds spent on steps.

use std::error::Error;
use std::time::{Duration, Instant};

use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, Vector};

const FRAMES: u32 = 20;
const STEPS_PER_FRAME: u32 = 6;

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("give a file of cubes")?;
    let mut world = PhysicsWorld::new();
    world.gravity = Vector::new(0.0, -9.81, 0.0);
    world.integration_parameters.dt = 1.0 / 60.0;
    let floor = ColliderBuilder::cuboid(50.0, 1.0, 50.0).translation(Vector::new(0.0, -1.0, 0.0));
    world.insert_collider(floor.friction(0.5), None);
    let mut cubes = Vec::new();
    for line in std::fs::read_to_string(file)?.lines() {
        let numbers: Vec<f32> = line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let [centre, turn] = [0, 3].map(|first| Vector::from_slice(&numbers[first..]));
        let body = RigidBodyBuilder::dynamic()
            .translation(centre)
            .rotation(turn);
        let collider = ColliderBuilder::cuboid(0.05, 0.05, 0.05)
            .density(600.0)
            .friction(0.5);
        cubes.push(world.insert(body, collider).0);
    }
    let mut spent = Duration::ZERO;
    for _ in 0..FRAMES {
        let start = Instant::now();
        (0..STEPS_PER_FRAME).for_each(|_| world.step());
        spent += start.elapsed();
        let poses = cubes.iter().map(|&cube| {
            let body = &world.bodies[cube];
            [body.translation(), body.rotation().to_scaled_axis()].map(|own| own.to_array())
        });
        println!("{{\"poses\": {:?}}}", Vec::from_iter(poses));
    }
    println!("{{\"solve_s\": {}}}", spent.as_secs_f64());
    Ok(())
}
