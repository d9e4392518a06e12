#pragma once

#include <weft/rtl/bits.hpp>

namespace weft::rtl {

/// An AXI4-Lite subordinate. sv/axi_lite_port.sv describes the ports.
template <unsigned AddressBits>
class AxiLitePort : public sc_module {
 public:
  using Address = Bits<AddressBits>;
  using Word = Bits<AddressBits - 2>;

  sc_in<bool> clk_i{"clk_i"};
  sc_in<bool> rst_ni{"rst_ni"};
  sc_in<bool> awvalid_i{"awvalid_i"};
  sc_out<bool> awready_o{"awready_o"};
  sc_in<Address> awaddr_i{"awaddr_i"};
  sc_in<bool> wvalid_i{"wvalid_i"};
  sc_out<bool> wready_o{"wready_o"};
  sc_in<Bits<32>> wdata_i{"wdata_i"};
  sc_in<Bits<4>> wstrb_i{"wstrb_i"};
  sc_out<bool> bvalid_o{"bvalid_o"};
  sc_in<bool> bready_i{"bready_i"};
  sc_out<Bits<2>> bresp_o{"bresp_o"};
  sc_in<bool> arvalid_i{"arvalid_i"};
  sc_out<bool> arready_o{"arready_o"};
  sc_in<Address> araddr_i{"araddr_i"};
  sc_out<bool> rvalid_o{"rvalid_o"};
  sc_in<bool> rready_i{"rready_i"};
  sc_out<Bits<32>> rdata_o{"rdata_o"};
  sc_out<Bits<2>> rresp_o{"rresp_o"};
  sc_out<bool> write_o{"write_o"};
  sc_out<bool> read_o{"read_o"};
  sc_out<Word> word_o{"word_o"};
  sc_out<Bits<32>> write_data_o{"write_data_o"};
  sc_in<bool> is_refused_i{"is_refused_i"};
  sc_in<Bits<32>> read_data_i{"read_data_i"};

  SC_HAS_PROCESS(AxiLitePort);
  explicit AxiLitePort(const sc_module_name& name) : sc_module(name) {
    SC_CTHREAD(serve, clk_i.pos());
    reset_signal_is(rst_ni, false);
  }

 private:
  static constexpr unsigned kOkay = 0;
  static constexpr unsigned kSubordinateError = 2;

  void serve() {
    awready_o = false;
    wready_o = false;
    bvalid_o = false;
    bresp_o = 0;
    arready_o = false;
    rvalid_o = false;
    rdata_o = 0;
    rresp_o = 0;
    write_o = false;
    read_o = false;
    word_o = 0;
    write_data_o = 0;
    wait();
    while (true) {
      if (awvalid_i.read() && wvalid_i.read()) {
        serve_write();
      } else if (arvalid_i.read()) {
        serve_read();
      }
      wait();
    }
  }

  void serve_write() {
    awready_o = true;
    wready_o = true;
    write_o = wstrb_i.read().and_reduce();
    word_o = Word(awaddr_i.read() >> 2);
    write_data_o = wdata_i.read();
    wait();
    awready_o = false;
    wready_o = false;
    write_o = false;
    bresp_o = write_o.read() && !is_refused_i.read() ? kOkay : kSubordinateError;
    bvalid_o = true;
    do {
      wait();
    } while (!bready_i.read());
    bvalid_o = false;
  }

  void serve_read() {
    arready_o = true;
    read_o = true;
    word_o = Word(araddr_i.read() >> 2);
    wait();
    arready_o = false;
    read_o = false;
    rresp_o = is_refused_i.read() ? kSubordinateError : kOkay;
    wait();
    rdata_o = rresp_o.read() == kOkay ? read_data_i.read() : Bits<32>(0);
    rvalid_o = true;
    do {
      wait();
    } while (!rready_i.read());
    rvalid_o = false;
  }
};

}  // namespace weft::rtl
