// @ts-check
/// <reference lib="dom" />

// A frame in WebGL2, written by hand: only the calls that it needs, and no allocation.
// javascript.rs makes the objects and the frames before any is timed.

/**
 * @typedef {object} Pipeline
 * @property {WebGLProgram} program
 * @property {WebGLUniformLocation | null} uniforms
 * @property {boolean} culls
 * @property {boolean} testsDepth
 * @property {boolean} writesDepth
 * @property {boolean} blends
 *
 * @typedef {object} Binding A texture or a uniform block, at its unit.
 * @property {number} unit
 * @property {WebGLTexture | null} texture
 * @property {WebGLBuffer | null} block
 *
 * @typedef {object} Mesh
 * @property {WebGLVertexArrayObject} array
 * @property {number} count
 * @property {GLenum} indexType
 *
 * @typedef {object} Draw
 * @property {Pipeline} pipeline
 * @property {Binding[]} bindings Those that have changed since the last draw.
 * @property {Mesh | null} mesh Without one, it draws three vertices.
 *
 * @typedef {object} Sprites Triangles with one texture each.
 * @property {Pipeline} pipeline
 * @property {WebGLTexture[]} textures
 *
 * @typedef {object} Pass
 * @property {WebGLFramebuffer} framebuffer
 * @property {number} side
 * @property {number} clear The value of every channel.
 * @property {boolean} hasDepth
 * @property {Draw[] | Sprites} draws
 * @property {Float32Array} uniforms Each draw takes the next `floatsPerDraw`.
 * @property {number} floatsPerDraw
 *
 * @typedef {object} Write
 * @property {WebGLBuffer} buffer
 * @property {number} offset
 * @property {Uint8Array} bytes
 *
 * @typedef {object} Frame
 * @property {Write[]} writes
 * @property {Pass[]} passes
 */

/** Remembers the state of a new context, so that it sets nothing twice. */
export class Renderer {
  #gl;
  /** @type {Pipeline | null} */
  #pipeline = null;
  /** @type {Mesh | null} */
  #mesh = null;
  #culls = false;
  #testsDepth = false;
  #writesDepth = true;
  #blends = false;
  #side = 0;
  #clear = 0;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    gl.disable(gl.DITHER);
    gl.frontFace(gl.CW);
    gl.blendFunc(gl.ONE, gl.ONE);
  }

  /** @param {Frame} frame */
  submit({ writes, passes }) {
    const gl = this.#gl;
    for (const { buffer, offset, bytes } of writes) {
      gl.bindBuffer(gl.UNIFORM_BUFFER, buffer);
      gl.bufferSubData(gl.UNIFORM_BUFFER, offset, bytes);
    }
    for (const pass of passes) {
      this.#begin(pass);
      if (Array.isArray(pass.draws)) this.#drawEach(pass.draws, pass);
      else this.#drawSprites(pass.draws, pass);
    }
    gl.flush();
  }

  /** @param {Pass} pass */
  #begin({ framebuffer, side, clear, hasDepth }) {
    const gl = this.#gl;
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    if (side !== this.#side) gl.viewport(0, 0, side, side);
    if (clear !== this.#clear) gl.clearColor(clear, clear, clear, clear);
    this.#side = side;
    this.#clear = clear;
    // The mask holds for clears too.
    this.#setDepthWrites(true);
    gl.clear(gl.COLOR_BUFFER_BIT | (hasDepth ? gl.DEPTH_BUFFER_BIT : 0));
  }

  /**
   * @param {Sprites} sprites
   * @param {Pass} pass
   */
  #drawSprites({ pipeline, textures }, { uniforms, floatsPerDraw }) {
    const gl = this.#gl;
    this.#setPipeline(pipeline);
    for (let i = 0; i < textures.length; i++) {
      gl.bindTexture(gl.TEXTURE_2D, textures[i]);
      gl.uniform4fv(pipeline.uniforms, uniforms, i * floatsPerDraw, floatsPerDraw);
      gl.drawArrays(gl.TRIANGLES, 0, 3);
    }
  }

  /**
   * @param {Draw[]} draws
   * @param {Pass} pass
   */
  #drawEach(draws, { uniforms, floatsPerDraw }) {
    const gl = this.#gl;
    for (let i = 0; i < draws.length; i++) {
      const { pipeline, bindings, mesh } = draws[i];
      this.#setPipeline(pipeline);
      for (const { unit, texture, block } of bindings) {
        if (block) {
          gl.bindBufferBase(gl.UNIFORM_BUFFER, unit, block);
        } else {
          gl.activeTexture(gl.TEXTURE0 + unit);
          gl.bindTexture(gl.TEXTURE_2D, texture);
        }
      }
      gl.uniform4fv(pipeline.uniforms, uniforms, i * floatsPerDraw, floatsPerDraw);
      if (mesh) {
        if (mesh !== this.#mesh) gl.bindVertexArray(mesh.array);
        this.#mesh = mesh;
        gl.drawElements(gl.TRIANGLES, mesh.count, mesh.indexType, 0);
      } else {
        gl.drawArrays(gl.TRIANGLES, 0, 3);
      }
    }
  }

  /** @param {Pipeline} pipeline */
  #setPipeline(pipeline) {
    this.#setDepthWrites(pipeline.writesDepth);
    if (pipeline === this.#pipeline) return;
    const gl = this.#gl;
    this.#pipeline = pipeline;
    gl.useProgram(pipeline.program);
    this.#culls = this.#turn(gl.CULL_FACE, this.#culls, pipeline.culls);
    this.#testsDepth = this.#turn(gl.DEPTH_TEST, this.#testsDepth, pipeline.testsDepth);
    this.#blends = this.#turn(gl.BLEND, this.#blends, pipeline.blends);
  }

  /** @param {boolean} on */
  #setDepthWrites(on) {
    if (on !== this.#writesDepth) this.#gl.depthMask(on);
    this.#writesDepth = on;
  }

  /**
   * @param {GLenum} capability
   * @param {boolean} wasOn
   * @param {boolean} on
   * @returns {boolean} `on`
   */
  #turn(capability, wasOn, on) {
    if (on && !wasOn) this.#gl.enable(capability);
    if (wasOn && !on) this.#gl.disable(capability);
    return on;
  }
}
